// Picks what is worth a line in the log about a pool's placement: each change once, and nothing when steady.
#pragma once

#include <set>

#include "policies/event.hpp"
#include "policies/plan.hpp"

namespace tierd {

class Announcer {
 public:
  // In a dry run the reason is all there is to show, so each new one is told.
  explicit Announcer(bool every_reason) : every_reason_(every_reason) {}

  std::vector<Event> new_warnings(const std::vector<std::string>& warnings);
  std::vector<Event> new_advice(const Plan& plan);
  std::optional<Event> new_state(const Plan& plan);
  // After a run of moves, the state is told even if it is what it was before.
  void forget_state() { state_.clear(); }

 private:
  bool every_reason_;
  std::string state_;
  std::set<std::string> warned_;
  std::set<std::string> advised_;
};

}  // namespace tierd
