#include "policies/pacing/standing_fence.hpp"

#include "policies/model/preference.hpp"

namespace tierd {

bool wants_standing_fence(const StandingFenceFacts& facts) {
  // One that is up stays while moves wait for their turn.
  const bool settled = facts.state == PlacementState::converged || facts.state == PlacementState::impossible ||
                       (facts.state == PlacementState::pending && facts.is_up);
  return facts.configured && settled && !facts.hints_work && !facts.paused && !facts.going_down;
}

std::vector<Fence> standing_fences(const Layout& layout, Floor floor) {
  if (devices_up_to(layout, kDataOnHdds, kWanted).size() < layout.geometry_of(Kind::data).min_devices) return {};
  SimulatedPool pool = SimulatedPool::of(layout);
  std::vector<Fence> fences;
  for (const Device& device : layout.devices) {
    if (cost(device.role, kDataOnHdds) != kWanted) pool.fence_down(device.id, 0, fences);
  }
  floor.free += tunables::kStandingFenceMargin;
  return pool.danger(floor) ? std::vector<Fence>{} : fences;
}

}  // namespace tierd
