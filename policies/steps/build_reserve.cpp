#include "policies/steps/build_reserve.hpp"

namespace tierd {

StepTraits BuildReserve::traits() const {
  return {.action = "reserve",
          .text = "occupy " + size_text(bytes) + " with empty data chunks",
          .length = bytes,
          .time_fenced = estimate,
          .is_preparation = true,
          .uses_reserve = true,
          .builds_reserve = true};
}

Judgement BuildReserve::judge(const Trial& trial, Lessons& lessons) const {
  if (trial.missed()) return lessons.count_miss(trial.outcome.detail, trial.now);
  lessons.reserved_since_move = true;
  return {StepResult::reserved,
          Event{.kind = "reserve",
                .reason = name(motive),
                .message = "reserved " + size_text(bytes) + " as empty data chunks: " + explain(motive),
                .numbers = {{"bytes", real(bytes)}}}};
}

}  // namespace tierd
