// When a disk completes each request. It reads no clock, and the times that it is given never go back.
// docs/performance.md has the published figures that it follows.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "policies/core/units.hpp"

namespace tierd {

struct DiskRequest {
  enum class Type { read, write, flush };
  Type type = Type::read;
  Bytes offset = 0;
  Bytes length = 0;

  Bytes end() const { return offset + length; }
};

class DiskTiming {
 public:
  using Tag = uint64_t;
  virtual ~DiskTiming() = default;

  virtual Tag submit(const DiskRequest& request, Seconds now) = 0;
  // Once for each tag. It is empty while the request is queued, and then worth asking again at next_choice().
  virtual std::optional<Seconds> completion(Tag tag, Seconds now) = 0;
  virtual Seconds next_choice() const = 0;
};

// "7200rpm", "sata" or "nvme". Null for any other name.
std::unique_ptr<DiskTiming> disk_timing(std::string_view model, Bytes capacity);

}  // namespace tierd
