#include "policies/pacing/progress.hpp"

#include <algorithm>

namespace tierd {

std::string ProgressStatus::text(bool under_way) const {
  return size_text(moved) + " of " + size_text(moved + left) + " moved (" + percent_text(share_done()) + "), " +
         (under_way ? "about " + duration_text(time_left) + " left" : "and waiting");
}

void Progress::note_plan(const Plan& plan) {
  if (plan.steps.empty() && plan.state != PlacementState::moving) {
    if (plan.blockers.empty()) *this = {};
    return;
  }
  if (has_begun()) estimated_done_ += std::max(estimated_left_ - plan.estimate, 0.0);
  estimated_left_ = plan.estimate;
  left_ = plan.to_copy;
}

void Progress::note_step(Bytes moved, Seconds duration) {
  moved_ += moved;
  taken_ += duration;
}

ProgressStatus Progress::status(Seconds into_step, double duty_cycle) const {
  const double pace = estimated_done_ > 0 ? taken_ / estimated_done_ : 1;
  return {moved_, left_, std::max(estimated_left_ * pace / duty_cycle - into_step, 1.0)};
}

}  // namespace tierd
