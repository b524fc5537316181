// The planner: from a layout to steps with reasons, or to the reason why there are none.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "policies/advice.hpp"
#include "policies/blockers.hpp"
#include "policies/fence_timing.hpp"
#include "policies/hints.hpp"
#include "policies/levers.hpp"
#include "policies/tunables.hpp"

namespace tierd {

enum class PlacementState { converged, pending, moving, blocked, impossible, off };
constexpr auto names_of(PlacementState) {
  return std::array{"converged", "pending", "moving", "blocked", "impossible", "off"};
}

enum class Action { move, reserve };
constexpr auto names_of(Action) { return std::array{"move", "reserve"}; }

enum class Motive { slow_metadata, data_on_fast_device, unwanted_device, beyond_fence, keeps_free_space, compaction };
constexpr auto names_of(Motive) {
  return std::array{"slow-metadata", "data-on-fast-device", "unwanted-device",
                    "beyond-fence",  "long-migration",      "compaction"};
}

struct Step {
  Action action = Action::move;
  Motive motive = Motive::slow_metadata;
  Chunk chunk;
  std::vector<DevId> destination;
  std::vector<Fence> fences;
  FenceTiming timing = FenceTiming::whole_move;
  Seconds fence_limit = tunables::kFenceLimit;
  Bytes reserve_bytes = 0;
  Bytes smallest_reserved_chunk = 0;
  Bytes lowest_free = 0;
  Seconds estimate = 0;
  bool gathers = false;     // the other chunks have room for its contents, so there is no new one to steer
  std::vector<Stripe> aim;  // of a compaction: the places that it is to take

  bool uses_lever() const { return action == Action::reserve || !fences.empty(); }
};

struct PlanOptions {
  Floor floor;
  bool min_free_is_snappers = false;
  bool levers = true;
  bool trust_hints = false;
  bool reserve_held = false;
  bool may_reserve = true;
  bool may_gather = true;
  std::optional<Blocker> no_reserve;  // why none can be had on this pool
  PerKind<int> misses;                // see fence_timing()
  std::set<Bytes> stuck;              // starts of chunks not to try
  size_t max_steps = 1;
};

struct Plan {
  PlacementState state = PlacementState::converged;
  std::string reason;
  std::string remedy;
  std::string waiting_for;  // the code of a Wait, where the daemon holds the steps back
  std::vector<Blocker> blockers;
  std::vector<HintChange> hints;  // to set before any step
  std::vector<Step> steps;
  std::vector<Advice> advice;
  size_t strays = 0;
  size_t strays_left = 0;  // after the steps
  Bytes misplaced_metadata = 0;
  Bytes misplaced_data = 0;
  Bytes to_copy = 0;
  Seconds estimate = 0;  // for all strays, and the reserves and compactions among the steps
  Bytes shortfall = 0;
  Bytes free_now = 0;
  std::string leftover_reason;  // why strays are left that no step can move
};

Plan make_plan(const Layout& layout, const Conditions& conditions, const PlanOptions& options);

// How low `df` goes, and for how long it is well below what it shows now.
struct Dip {
  Bytes lowest = 0;
  Seconds duration = 0;
};
Dip dip_of(const Plan& plan, std::optional<Bytes> shown_free);

std::string describe(const Step& step);
std::string explain(Motive motive);

}  // namespace tierd
