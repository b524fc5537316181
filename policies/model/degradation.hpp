// The one definition of a degraded pool. Nothing moves on one, and `check` is critical.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policies/model/layout.hpp"

namespace tierd {

struct Degradation {
  std::vector<DevId> missing;  // at the mount, or its block device has vanished since
  std::vector<DevId> stalled;
  std::vector<DevId> failing;  // btrfs has counted new errors on it

  bool any() const { return !missing.empty() || !stalled.empty() || !failing.empty(); }
  std::string text() const;
  std::string remedy(const std::string& mount) const;
};

// The sum of a device's btrfs error counts, and the wall time at which it was first seen.
struct ErrorSighting {
  uint64_t count = 0;
  Seconds since = 0;
  bool operator==(const ErrorSighting&) const = default;

  Seconds old_from() const;
};

// What to remember of a count. One that was never seen before is taken to be new, since nothing tells its age.
std::optional<ErrorSighting> sight_errors(uint64_t count, std::optional<ErrorSighting> last, Seconds wall_time);

}  // namespace tierd
