// Picks what is worth a line in the log about a pool's placement: each change once, and nothing when steady.
#pragma once

#include <set>

#include "policies/advice/advice.hpp"
#include "policies/core/event.hpp"
#include "policies/pacing/schedule.hpp"
#include "policies/planner/plan.hpp"

namespace tierd {

class Announcer {
 public:
  // In a dry run the reason is all there is to show, so each new one is told.
  explicit Announcer(bool every_reason) : every_reason_(every_reason) {}

  std::vector<Event> new_warnings(const std::vector<std::string>& warnings);
  std::vector<Event> new_advice(const std::vector<Advice>& advice, PlacementState state);
  std::optional<Event> new_state(const Plan& plan, std::optional<WaitCode> waiting_for = std::nullopt);
  // `on_record` is whether the pool was degraded when it was last seen, perhaps before a remount or a restart.
  std::optional<Event> new_degradation(const Degradation& found, bool on_record, const std::string& mount);
  // After a run of moves, the state is told even if it is what it was before.
  void forget_state() { state_.clear(); }

 private:
  bool every_reason_;
  std::string state_;
  std::optional<bool> degraded_;
  std::set<std::string> warned_;
  std::set<std::string> advised_;
};

}  // namespace tierd
