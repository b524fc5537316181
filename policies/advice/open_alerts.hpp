// The alerts of one pool that still lack their all-clear. A trouble that has none of its own gets one once the pool's
// status no longer shows it.
#pragma once

#include <set>

#include "policies/advice/pool_status.hpp"
#include "policies/core/event.hpp"

namespace tierd {

class OpenAlerts {
 public:
  // Those that an earlier daemon left.
  void recall(const std::set<std::string>& subjects);
  void note(const Event& event);
  std::vector<Event> all_clears(const PoolStatus& status, Seconds now);

  bool empty() const { return open_.empty(); }
  std::set<std::string> subjects() const;

 private:
  // By subject, such as "advice small-unavailable" or "health 3", with the time since which it has seemed over.
  std::map<std::string, std::optional<Seconds>> open_;
  bool kernel_has_gained_ = false;
};

}  // namespace tierd
