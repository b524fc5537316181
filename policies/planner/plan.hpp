// The planner: from a layout to steps with reasons, or to the reason why there are none.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "policies/claims/claims.hpp"
#include "policies/levers/levers.hpp"
#include "policies/planner/blockers.hpp"
#include "policies/roles/hints.hpp"
#include "policies/steps/step.hpp"

namespace tierd {

enum class PlacementState { converged, pending, moving, blocked, impossible, off };
constexpr auto names_of(PlacementState) {
  return std::array{"converged", "pending", "moving", "blocked", "impossible", "off"};
}

// For people. That more files are chosen than fit is `impossible` only to a script.
inline std::string state_text(PlacementState state, bool is_full) { return is_full ? "full" : name(state); }

struct PlanOptions {
  Floor floor;
  bool min_free_is_snappers = false;
  bool levers = true;
  bool trust_hints = false;
  bool reserve_held = false;
  bool may_reserve = true;
  bool may_gather = true;
  bool fence_before_plugging = false;
  std::optional<Blocker> no_reserve;         // why none can be had on this pool
  PerKind<int> misses;                       // see fence_timing()
  std::set<Bytes> stuck;                     // starts of chunks not to try
  std::optional<SizeClass> hdds_lack_chunk;  // one must be made before a demotion can go on
  bool files_stopped = false;                // after setbacks, which hold up no chunk
  size_t max_steps = 1;
  FileWork files;
  Claims claims;
};

struct Plan {
  PlacementState state = PlacementState::converged;
  std::string reason;
  std::string remedy;
  std::vector<Blocker> blockers;
  std::vector<HintChange> hints;  // to set before any step
  std::vector<Step> steps;
  size_t strays = 0;
  size_t strays_left = 0;  // after the steps
  Bytes misplaced_metadata = 0;
  Bytes misplaced_data = 0;
  Bytes small_to_move = 0;  // of that, in chunks with small data
  Bytes files_to_move = 0;
  Bytes to_copy = 0;
  Bytes slowed = 0;      // of that, what leaves SSDs for HDDs
  Seconds estimate = 0;  // for all strays, and the reserves and compactions among the steps
  Bytes shortfall = 0;
  Bytes free_now = 0;
  std::string leftover_reason;  // why strays are left that no step can move
  bool is_full = false;         // the SSDs, or the budget, and nothing else is wrong
};

Plan make_plan(const Layout& layout, const Conditions& conditions, const PlanOptions& options);

// How low `df` goes, and for how long it is well below what it shows now.
struct Dip {
  Bytes lowest = 0;
  Seconds duration = 0;
};
Dip dip_of(const Plan& plan, std::optional<Bytes> shown_free);

}  // namespace tierd
