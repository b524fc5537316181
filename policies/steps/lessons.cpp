#include "policies/steps/lessons.hpp"

namespace tierd {

void Lessons::count_setback(const std::string& why, Seconds now) {
  if (++setbacks().in_a_row >= tunables::kSurprisesToStop) stop("stopped after two setbacks in a row: " + why, now);
}

void Lessons::stop(const std::string& why, Seconds now) {
  setbacks().in_a_row = setbacks().outdated_in_a_row = 0;
  setbacks().stop.extend(now);
  setbacks().reason = why;
}

Event Lessons::give_up(const char* cause, const std::string& why, Seconds now) {
  reserved_since_move = false;
  count_setback(why, now);
  return {.kind = "abort",
          .reason = cause,
          .message = "gave up a step and undid it: " + why,
          .severity = Severity::warning};
}

}  // namespace tierd
