// When a standing fence should be up, and on which devices.
#pragma once

#include "policies/planner/plan.hpp"

namespace tierd {

struct StandingFenceFacts {
  bool configured = false;  // on a listed pool, with `placement: auto`
  bool hints_work = false;
  bool paused = false;
  bool going_down = false;
  bool is_up = false;
  PlacementState state = PlacementState::converged;
};

bool wants_standing_fence(const StandingFenceFacts& facts);
// They keep new data off the devices not meant for it, for as long as there is ample room elsewhere.
std::vector<Fence> standing_fences(const Layout& layout, Floor floor);

}  // namespace tierd
