// When the daemon may move chunks. `tierd apply` does not ask.
#pragma once

#include <optional>
#include <string>

#include "policies/tunables.hpp"

namespace tierd {

struct MoverSettings {
  Seconds start_delay = 5 * kMinute;
  double duty_cycle = 0.5;
  Bytes min_free = tunables::kMinFree;
  bool operator==(const MoverSettings&) const = default;
};

struct Circumstances {
  Seconds now = 0;
  Seconds last_change = 0;  // the daemon's start, the mount, or a change of members
  Seconds last_step_end = 0;
  Seconds last_step_length = 0;
};

struct Wait {
  std::string code;
  std::string reason;
  bool brief = false;  // worth keeping the lock and a reserve for
};

std::optional<Wait> reason_to_wait(const MoverSettings& settings, const Circumstances& circumstances);

}  // namespace tierd
