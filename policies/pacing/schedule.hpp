// When the daemon may move chunks. `tierd apply` does not ask.
#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <vector>

#include "policies/core/names.hpp"
#include "policies/core/tunables.hpp"
#include "policies/steps/step_common.hpp"

namespace tierd {

struct Window {
  std::bitset<7> days;  // on which it opens, from Monday
  Seconds opens = 0;
  Seconds closes = 0;  // on the next day, if not after it opens
  std::string text;
  bool operator==(const Window&) const = default;
};

struct MoverSettings {
  Seconds start_delay = 5 * kMinute;
  double duty_cycle = 1;
  Bytes min_free = tunables::kMinFree;
  Seconds max_defer = 30 * kMinute;
  std::vector<Window> windows;
  std::optional<Bytes> daily_budget = 32 * GiB;
  std::optional<Seconds> asleep_after = 2 * kMinute;
  bool on_battery = false;
  bool allow_quotas = false;
  bool operator==(const MoverSettings&) const = default;
};

struct Circumstances {
  Seconds now = 0;
  Seconds into_week = 0;    // local time since Monday began
  Seconds last_change = 0;  // the daemon's start, the mount, a resume, or a change of members
  Seconds last_step_end = 0;
  Seconds last_step_length = 0;
  Seconds last_hdd_activity = 0;
  Seconds latency_during_step = 0;
  std::optional<Seconds> latency_now;  // of other people's reads, if there are any
  Bytes to_copy = 0;
  Bytes repeated_today = 0;               // moved since the first migration ended
  Motive motive = Motive::slow_metadata;  // of the next step
  bool going_down = false;                // for suspend or shutdown
  bool on_battery = false;
  std::string other_job;                 // a scrub or the like
  std::optional<Seconds> cleanup_since;  // of deleted snapshots
  std::optional<Seconds> burst_since;    // of new data, while it still has room to land in
  std::string rival;                     // whoever last balanced the pool
};

enum class WaitCode {
  going_down,
  start_delay,
  window,
  battery,
  budget,
  asleep,
  other_job,
  cleanup,
  foreground,
  duty_cycle,
  dry_run
};
constexpr auto names_of(WaitCode) {
  return std::array{"going-down", "start-delay", "window",     "battery",    "budget", "asleep",
                    "other-job",  "cleanup",     "foreground", "duty-cycle", "dry-run"};
}

struct Wait {
  WaitCode code = WaitCode::start_delay;
  std::string reason;
  bool brief = false;            // worth keeping the lock and a reserve for
  std::optional<Seconds> until;  // at the latest, where that is known
};

std::optional<Wait> reason_to_wait(const MoverSettings& settings, const Circumstances& circumstances);

}  // namespace tierd
