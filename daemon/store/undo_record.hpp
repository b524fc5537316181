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

// A hint that is set to prefer-none while a chunk is made on the SSDs.
struct LoweredHint {
  DevId devid = 0;
  std::string uuid;
  Role hint = Role::prefer_data;  // the usual one
  bool operator==(const LoweredHint&) const = default;
};
// Their record is apart from that of the fences, since it must outlast other steps if a crash is followed by a kernel
// that cannot write hints.
std::string to_text(const std::vector<LoweredHint>& hints);
std::vector<LoweredHint> lowered_hints_in(const std::string& text);

struct UndoRecord {
  std::string filesystem_uuid;
  std::vector<FenceRecord> fences;
  std::optional<Bytes> balanced_chunk;
  std::vector<LoweredHint> hints;  // not in text()

  std::vector<Fence> bare_fences() const;
  std::string text() const;
  static UndoRecord parse(const std::string& text);
  bool operator==(const UndoRecord&) const = default;
};

}  // namespace tierd
