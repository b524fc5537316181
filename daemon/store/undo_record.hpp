// What must be undone if a step never ends. The same text goes to the database and to the filesystem.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policies/model/simulated_pool.hpp"

namespace tierd {

struct FenceRecord {
  Fence fence;
  std::string device_uuid;
  bool operator==(const FenceRecord&) const = default;
};

struct UndoRecord {
  std::string filesystem_uuid;
  std::vector<FenceRecord> fences;
  std::optional<Bytes> balanced_chunk;

  std::vector<Fence> bare_fences() const;
  std::string text() const;
  static UndoRecord parse(const std::string& text);
  bool operator==(const UndoRecord&) const = default;
};

}  // namespace tierd
