// The real kernel behind PoolAccess.
#pragma once

#include "files/file_mover.hpp"
#include "files/plug_keeper.hpp"
#include "kernel/disk_stats.hpp"
#include "kernel/reserve.hpp"
#include "placement/pool_access.hpp"
#include "placement/standing_fence.hpp"

namespace tierd {

class KernelAccess final : public PoolAccess {
 public:
  KernelAccess(const Paths& paths, FileMover& files)
      : paths_(paths), store_(paths.state_dir), files_(files), standing_(paths) {}

  Pool refreshed(const Pool& pool) override;
  bool is_still_mounted(const Filesystem& filesystem) override;
  Survey survey(const Pool& pool, OnStall on_stall) override;
  Survey survey_devices_only(const Pool& pool) override;
  Survey survey_unopened(const Pool& pool) override;
  std::string fingerprint_unopened(const Filesystem& filesystem) override;
  bool has_undo_on_record(const Filesystem& filesystem) override;
  std::string activity_signature(const Filesystem& filesystem) override;
  std::string fingerprint(const Filesystem& filesystem) override;
  bool watch_files(const std::shared_ptr<const Survey>& survey, bool written) override;
  std::string kernel_build() override;
  Latencies measure(const Survey& survey) override;

  bool is_locked(const Filesystem& filesystem, Lock::Purpose purpose) override;
  std::optional<Lock> try_lock(const Filesystem& filesystem) override;
  void write_hint(const Filesystem& filesystem, const HintChange& change) override;
  StepOutcome run_step(const Step& step, const Survey& survey, Supervisor& supervisor) override;
  void commit(const Filesystem& filesystem) override;
  bool has_leftover(const Filesystem& filesystem) override;
  void undo_leftover(const Filesystem& filesystem, Supervisor& supervisor, Seconds patience) override;

  bool holds_reserve() override;
  bool has_parked_reserve(const Filesystem& filesystem) override;
  void take_up_parked_reserve(const Filesystem& filesystem) override;
  void park_reserve(const Filesystem& filesystem) override;
  void release_reserve(const Filesystem& filesystem) override;

  bool has_run_short(const Filesystem& filesystem, Bytes floor) override;
  Bytes release_plugs(const Filesystem& filesystem) override;
  bool lacks_plugs(const Survey& survey) override;
  void restore_plugs(const Survey& survey, Supervisor& supervisor) override;

  std::vector<Fence> standing_fences() override;
  void set_standing_fences(const std::vector<Fence>& wanted, const Survey& survey, Supervisor& supervisor) override;
  void lift_standing_fences(Supervisor& supervisor) override;
  bool standing_fences_have_fallen(Supervisor& supervisor) override;

  void follow_members(const Survey& survey) override;
  DiskActivity disk_activity() override;
  bool on_battery() override;
  std::string who_is_balancing(const Filesystem& filesystem) override;
  OtherJobs other_jobs(const Filesystem& filesystem) override;
  void let_other_jobs_run() override;

 private:
  struct Disk {
    DiskStats stats;
    bool spins;
  };

  StepOutcome run_file_step(const Step& step, const Survey& survey, Supervisor& supervisor);

  Paths paths_;
  Store store_;
  FileMover& files_;
  SmallDataCensus census_;
  Reserve reserve_;
  PlugKeeper plugs_;
  std::pair<Bytes, Bytes> allocated_and_claimed_;
  StandingFence standing_;
  std::vector<Disk> disks_;
  std::optional<MaintenanceLock> maintenance_;
};

}  // namespace tierd
