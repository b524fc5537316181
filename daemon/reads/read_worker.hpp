// The daemon's care of one filesystem's reads. It runs on the main thread, and never waits on a disk.
#pragma once

#include "host/lock.hpp"
#include "policies/reads/probes.hpp"
#include "pool/event_sink.hpp"
#include "pool/paths.hpp"
#include "reads/monitor.hpp"
#include "reads/prober.hpp"
#include "reads/read_control.hpp"

namespace tierd {

class ReadWorker {
 public:
  ReadWorker(const Pool& pool, const Paths& paths, EventSink& sink, bool dry_run);

  void update(const Pool& pool);
  // True if a member has gone, come back or counted errors.
  bool tick(const std::shared_ptr<const Survey>& survey, Seconds interval);
  void pin(const ReadPolicy& policy, std::optional<Seconds> duration);
  // Ends a pin, and takes back a policy that someone else wrote.
  void unpin();
  void reclaim();
  void finish(bool still_mounted);

  const Monitor& monitor() const { return monitor_; }
  void annotate(PoolStatus& status) const;

 private:
  ReadAuthority authority() const;
  ReadMode mode() const { return authority().mode(); }
  bool take_lock();
  void steer();
  void notice_foreign_write();
  void hold(const RequiredPolicy& required);
  void choose();
  void hand_back();
  void write(const ReadPolicy& policy, Event event);
  std::string reason() const;
  std::string steering_advice(DevId id) const;
  void report(const Event& event) { sink_.report(pool_.filesystem, event, ""); }
  void count_reads();
  void save_statistics();

  Pool pool_;
  EventSink& sink_;
  const bool dry_run_;
  std::shared_ptr<const Survey> survey_;
  std::vector<Mirror> mirrors_;
  Monitor monitor_;
  ReadControl control_;
  std::optional<Lock> lock_;
  ReadChooser chooser_;
  ProbeSchedule schedule_;
  Prober prober_;

  OfferedPolicies offered_;
  bool foreign_ = false;
  std::string trouble_;              // why the wanted policy is not in force
  std::optional<DayOfReads> reads_;  // once the stored ones are known
  bool has_unsaved_reads_ = false;
  size_t switches_ = 0;
  Seconds next_save_ = 0;
  Seconds next_try_ = 0;
};

}  // namespace tierd
