#include "policies/schedule.hpp"

namespace tierd {

std::optional<Wait> reason_to_wait(const MoverSettings& settings, const Circumstances& circumstances) {
  const Seconds now = circumstances.now;
  if (now < circumstances.last_change + settings.start_delay) {
    return Wait{"start-delay",
                "waiting " + duration_text(settings.start_delay) + " after the last start, mount or change of disks"};
  }
  if (now < circumstances.last_step_end + circumstances.last_step_length * (1 / settings.duty_cycle - 1)) {
    return Wait{"duty-cycle", "resting between moves", true};
  }
  return std::nullopt;
}

}  // namespace tierd
