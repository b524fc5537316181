// Gathers the circumstances that decide whether the daemon may move a chunk now.
#pragma once

#include <atomic>

#include "base/clock.hpp"
#include "placement/pool_access.hpp"
#include "policies/pacing/budget.hpp"
#include "policies/pacing/foreground.hpp"

namespace tierd {

class Pacer {
 public:
  Pacer(Activity& activity, Clock& clock) : activity_(activity), clock_(clock) {}

  // From the main thread, at every tick.
  void set_going_down(bool going_down);
  bool going_down() const { return going_down_; }

  void observe(const Survey& survey);
  // At every tick, since a burst must be known by the time a drain is planned.
  void watch_writes(const Survey& survey);
  void overlook_own_writes() { burst_.overlook_next_change(); }
  std::optional<Wait> reason_to_wait(const Survey& survey, const Plan& plan);
  void step_begins();
  void step_goes_on();
  void move_ended(Bytes repeated, Seconds duration);
  void note_no_steps() { waits_for_burst_since_.reset(); }
  void note_rival(const std::string& who);
  Budget& budget() { return budget_; }

 private:
  RequestCounters sample_reads();

  Activity& activity_;
  Clock& clock_;
  std::atomic<bool> going_down_ = false;
  std::atomic<Seconds> resumed_at_ = 0;
  std::atomic<Seconds> time_suspended_ = 0;
  Circumstances now_;
  std::string members_;
  std::optional<uint64_t> hdd_requests_ = 0;
  Foreground foreground_;
  BurstWatch burst_;
  std::optional<Seconds> waits_for_burst_since_;
  Budget budget_;
};

}  // namespace tierd
