#include "policies/pacing/budget.hpp"

#include <algorithm>
#include <cmath>

namespace tierd {

void Budget::note_plan(const Plan& plan) {
  const Bytes misplaced = plan.misplaced_metadata + plan.misplaced_data;
  const bool undone_by_rival =
      misplaced_at_rival_ && plan.state == PlacementState::pending && misplaced > *misplaced_at_rival_;
  if (plan.blockers.empty()) {
    misplaced_at_rival_.reset();
    last_misplaced_ = misplaced;
  }
  const bool as_far_as_it_goes =
      plan.state == PlacementState::converged || (plan.steps.empty() && !plan.leftover_reason.empty());
  if ((as_far_as_it_goes || undone_by_rival) && record_.settled_roles != roles_) record_ = {roles_};
}

void Budget::note_move(Bytes bytes, Seconds wall_time) {
  if (record_.settled_roles != roles_) return;
  if (spent_today(wall_time) == 0) record_ = {roles_, std::floor(wall_time)};
  record_.moved += bytes;
}

Bytes Budget::spent_today(Seconds wall_time) {
  // A day that begins in the future was begun under a wrong clock.
  record_.day_began = std::min(record_.day_began, std::floor(wall_time));
  return record_.settled_roles == roles_ && wall_time - record_.day_began <= kDay ? record_.moved : 0;
}

}  // namespace tierd
