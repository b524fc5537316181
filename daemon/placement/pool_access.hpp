// What placement asks of the kernel for one pool, by job. Tests substitute a simulated one.
#pragma once

#include "host/lock.hpp"
#include "policies/pacing/burst_watch.hpp"
#include "steps/standing_fence.hpp"

namespace tierd {

class PoolReader {
 public:
  virtual ~PoolReader() = default;
  virtual Pool refreshed(const Pool& pool) = 0;
  virtual bool is_still_mounted(const Filesystem& filesystem) = 0;
  virtual Survey survey(const Pool& pool, const ReadOptions& options) = 0;
  virtual Survey survey_devices_only(const Pool& pool) = 0;
  // From sysfs alone, so that an idle pool is never even opened.
  virtual std::string activity_signature(const Filesystem& filesystem) = 0;
  virtual std::string fingerprint(const Filesystem& filesystem, bool opens) = 0;
  // Takes in the traced reads. True if files may have to move, which only a survey tells.
  virtual bool watch_files(const std::shared_ptr<const Survey>& survey, bool written) = 0;
  virtual Latencies measure(const Survey& survey) = 0;
};

class PoolLocks {
 public:
  virtual ~PoolLocks() = default;
  virtual bool is_locked(const Filesystem& filesystem, Lock::Purpose purpose) = 0;
  // Takes the `acting` lock, which an executor needs.
  virtual std::optional<Lock> try_lock(const Filesystem& filesystem) = 0;
};

class Executor {
 public:
  virtual ~Executor() = default;
  virtual void write_hint(const Filesystem& filesystem, const HintChange& change) = 0;
  virtual StepOutcome run_step(const Step& step, const Survey& survey, Supervisor& supervisor) = 0;
  virtual void commit(const Filesystem& filesystem) = 0;
  virtual bool has_leftover(const Filesystem& filesystem, bool opens) = 0;
  virtual void undo_leftover(const Filesystem& filesystem, Supervisor& supervisor, Seconds patience) = 0;
};

// The reserve, the plugs and the held gaps, which outlast a step.
class KeptSpace {
 public:
  virtual ~KeptSpace() = default;
  virtual bool holds_reserve() = 0;
  virtual bool has_parked_reserve(const Filesystem& filesystem) = 0;
  virtual void take_up_parked_reserve(const Filesystem& filesystem) = 0;
  virtual void park_reserve(const Filesystem& filesystem) = 0;
  virtual void release_reserve(const Filesystem& filesystem) = 0;  // held or parked
  // Those that a run of moves holds. False if there were none.
  virtual bool release_held_gaps() = 0;
  virtual bool release_excess_gaps(const Survey& survey) = 0;
  // It opens the filesystem only after a writer has taken space.
  virtual bool has_run_short(const Filesystem& filesystem, Bytes floor) = 0;
  virtual Bytes release_plugs(const Filesystem& filesystem) = 0;  // which needs no lock
  virtual bool lacks_plugs(const Survey& survey) = 0;
  virtual void restore_plugs(const Survey& survey, Supervisor& supervisor) = 0;
};

struct DiskActivity {
  RequestCounters reads;
  std::optional<uint64_t> hdd_requests;  // none without an HDD
};

struct OtherJobs {
  std::string running;  // a scrub or the like
  bool snapshots_to_clean = false;
};

class Activity {
 public:
  virtual ~Activity() = default;
  virtual void follow_members(const Survey& survey) = 0;
  // Of the members last followed.
  virtual DiskActivity disk_activity() = 0;
  virtual DataTaken data_taken(const Filesystem& filesystem) = 0;
  virtual bool on_battery() = 0;
  virtual std::string who_is_balancing(const Filesystem& filesystem) = 0;
  // It may read from the disks. From then on btrfsmaintenance is kept waiting, until the call below.
  virtual OtherJobs other_jobs(const Filesystem& filesystem) = 0;
  virtual void let_other_jobs_run() = 0;
};

struct PoolAccess {
  PoolReader& reader;
  PoolLocks& locks;
  Executor& executor;
  KeptSpace& space;
  Activity& activity;
  StandingFence& standing;
};

}  // namespace tierd
