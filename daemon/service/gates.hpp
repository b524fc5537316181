// Gathers the circumstances that decide whether the daemon may move a chunk now.
#pragma once

#include <atomic>

#include "kernel/disk_stats.hpp"
#include "kernel/lock.hpp"
#include "policies/reads/foreground.hpp"
#include "service/survey.hpp"

namespace tierd {

class Gates {
 public:
  // From the main thread, at every tick.
  void set_going_down(bool going_down);
  bool going_down() const { return going_down_; }

  void observe(const Survey& survey);
  std::optional<Wait> reason_to_wait(const Survey& survey, const Plan& plan);
  void step_begins();
  void step_goes_on();
  void step_ended(const Step& step, Seconds duration);
  void note_plan(const Plan& plan);
  void note_rival(const std::string& who) {
    now_.rival = who;
    misplaced_at_rival_ = last_misplaced_;
  }
  // Lets btrfsmaintenance run again.
  void leave() { maintenance_.reset(); }

  Facts take_facts() { return std::exchange(facts_, {}); }

 private:
  struct Disk {
    DiskStats stats;
    bool spins;
  };
  RequestCounters sample_reads();
  void look_for_readers();
  void look_for_other_jobs(const Survey& survey);

  std::atomic<bool> going_down_ = false;
  std::atomic<Seconds> resumed_at_ = 0;
  std::atomic<Seconds> time_suspended_ = 0;
  Circumstances now_;
  std::string members_;
  std::vector<Disk> disks_;
  uint64_t hdd_requests_ = 0;
  Foreground foreground_;
  std::optional<MaintenanceLock> maintenance_;

  // Moves count as repeats once the pool has got as far as it can with these roles, or a rival has undone some.
  std::string roles_;
  std::string converged_roles_;
  Seconds budget_since_ = 0;
  Bytes last_misplaced_ = 0;
  std::optional<Bytes> misplaced_at_rival_;
  bool recalled_ = false;
  Facts facts_;
};

}  // namespace tierd
