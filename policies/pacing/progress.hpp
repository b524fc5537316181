// How far a run of moves has come, and how long the rest will take at the pace so far.
#pragma once

#include "policies/pacing/schedule.hpp"
#include "policies/planner/plan.hpp"

namespace tierd {

struct ProgressStatus {
  Bytes moved = 0;
  Bytes left = 0;
  Seconds time_left = 0;

  double share_done() const { return real(moved) / real(std::max<Bytes>(moved + left, 1)); }
  std::string text(bool under_way = true) const;
};

// Nothing tells how long a wait will last, so only then is there a time left.
inline bool is_under_way(PlacementState state, std::optional<WaitCode> waiting_for) {
  return state == PlacementState::moving && !waiting_for;
}

class Progress {
 public:
  // Each new plan. One without steps ends the run, unless something only holds it up.
  void note_plan(const Plan& plan);
  void note_step(Bytes moved, Seconds duration);

  bool has_begun() const { return taken_ > 0; }
  // `into_step` is how long the present step has run.
  ProgressStatus status(Seconds into_step = 0, double duty_cycle = 1) const;

 private:
  Bytes moved_ = 0;
  Bytes left_ = 0;
  Seconds estimated_left_ = 0;
  Seconds estimated_done_ = 0;
  Seconds taken_ = 0;
};

}  // namespace tierd
