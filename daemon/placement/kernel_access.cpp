#include "placement/kernel_access.hpp"

#include <fmt/format.h>

#include "btrfs/disk_stats.hpp"
#include "files/gap_keeper.hpp"
#include "files/plug_keeper.hpp"
#include "host/battery.hpp"
#include "host/other_jobs.hpp"
#include "levers/block_group_audit.hpp"
#include "levers/mounted_pool.hpp"
#include "pool/measurement.hpp"
#include "steps/executor.hpp"
#include "steps/step_audit.hpp"
#include "steps/undo.hpp"

namespace tierd {
namespace {

class KernelReader final : public PoolReader {
 public:
  explicit KernelReader(Surveyor& surveyor) : surveyor_(surveyor) {}

  Pool refreshed(const Pool& pool) override { return tierd::refreshed(pool); }
  bool is_still_mounted(const Filesystem& filesystem) override {
    return Sysfs(filesystem.uuid).instance() == filesystem.instance;
  }
  Survey survey_devices_only(const Pool& pool) override { return tierd::survey_devices_only(pool); }
  std::string activity_signature(const Filesystem& filesystem) override {
    const Sysfs sysfs(filesystem.uuid);
    return fmt::format("{} {} {} {} {}", sysfs.generation().value_or(0), sysfs.exclusive_operation(),
                       sysfs.allocated(Kind::data), sysfs.allocated(Kind::metadata), sysfs.used(Kind::data));
  }
  Latencies measure(const Survey& survey) override {
    // Enough for a tenth of precision on an HDD, and too short to hold up a migration.
    constexpr size_t kSamples = 32;
    constexpr Seconds kTimeLimit = 3;
    return measure_reads(survey, kSamples, kTimeLimit);
  }
  Survey survey(const Pool& pool, const ReadOptions& options) override { return surveyor_.take(pool, options); }
  std::string fingerprint(const Filesystem& filesystem, bool opens) override {
    return fingerprint_of(filesystem, opens);
  }
  bool watch_files(const std::shared_ptr<const Survey>& survey, bool written) override {
    return surveyor_.files.watch(survey, written);
  }

 private:
  Surveyor& surveyor_;
};

class KernelLocks final : public PoolLocks {
  bool is_locked(const Filesystem& filesystem, Lock::Purpose purpose) override {
    return Lock::is_taken(filesystem.uuid, purpose);
  }
  std::optional<Lock> try_lock(const Filesystem& filesystem) override {
    return Lock::try_take(filesystem.uuid, Lock::Purpose::acting);
  }
};

class KernelExecutor final : public Executor {
 public:
  KernelExecutor(const Paths& paths, FileContext& files, Reserve& reserve)
      : paths_(paths), files_(files), reserve_(reserve) {}

  void write_hint(const Filesystem& filesystem, const HintChange& change) override {
    tierd::write_hint(Sysfs(filesystem.uuid), change.devid, change.to);
  }
  void commit(const Filesystem& filesystem) override { Btrfs(filesystem).commit(); }
  void undo_leftover(const Filesystem& filesystem, Supervisor& supervisor, Seconds patience) override {
    tierd::undo_leftover(filesystem, files_.store, supervisor, patience);
  }
  StepOutcome run_step(const Step& step, const Survey& survey, Supervisor& supervisor) override {
    return tierd::run_step(step, {survey, paths_, files_, reserve_, supervisor});
  }
  bool has_leftover(const Filesystem& filesystem, bool opens) override {
    const std::string& uuid = filesystem.uuid;
    // A stalled disk would hold the audit up for ever.
    if (opens)
      return find_leftover(filesystem, files_.store) || (audit_is_owed(filesystem) && !has_stalled_member(filesystem));
    try {
      return read_fence_marker(uuid) || audit_is_open(filesystem) || files_.store.undo_records().contains(uuid) ||
             (has_hints(Sysfs(uuid)) && !files_.store.memory(uuid).lowered_hints.empty());
    } catch (const Error&) {
      return true;  // only the filesystem can tell
    }
  }

 private:
  const Paths paths_;
  FileContext& files_;
  Reserve& reserve_;
};

class KernelSpace final : public KeptSpace {
 public:
  explicit KernelSpace(FileContext& files) : files_(files) {}

  Reserve reserve;

  bool holds_reserve() override { return reserve.held(); }
  bool has_parked_reserve(const Filesystem& filesystem) override {
    return tierd::has_parked_reserve(Btrfs(filesystem));
  }
  void take_up_parked_reserve(const Filesystem& filesystem) override {
    reserve = Reserve::parked_on(Btrfs(filesystem));
  }
  void park_reserve(const Filesystem& filesystem) override { reserve.park(Btrfs(filesystem)); }
  void release_reserve(const Filesystem& filesystem) override {
    // Closed first, so that it goes even if the filesystem cannot be opened.
    reserve = {};
    remove_parked_reserve(Btrfs(filesystem));
  }
  bool release_held_gaps() override { return static_cast<bool>(std::exchange(files_.held_gaps, {})); }
  bool release_excess_gaps(const Survey& survey) override { return tierd::release_excess_gaps(survey); }

  bool has_run_short(const Filesystem& filesystem, Bytes floor) override {
    const Sysfs sysfs(filesystem.uuid);
    const std::pair now(sysfs.allocated(Kind::metadata) + floor, sysfs.space(Kind::data).claimed);
    return std::exchange(allocated_and_claimed_, now) != now &&
           is_short_of_space(sample_space(Btrfs(filesystem)).free, floor);
  }
  Bytes release_plugs(const Filesystem& filesystem) override { return tierd::release_plugs(filesystem); }
  bool lacks_plugs(const Survey& survey) override {
    return !plugs_.open_chunks(survey).empty() || gaps_.has_gaps_to_hold(survey);
  }
  void restore_plugs(const Survey& survey, Supervisor& supervisor) override {
    run_audited(survey.pool.filesystem, supervisor, [&] {
      if (!plugs_.open_chunks(survey).empty()) plugs_.plug(survey, Execution::stop_check(supervisor));
      gaps_.hold(survey, Execution::stop_check(supervisor));
      return StepOutcome{};
    });
  }

 private:
  FileContext& files_;
  PlugKeeper plugs_;
  GapKeeper gaps_;
  std::pair<Bytes, Bytes> allocated_and_claimed_;
};

class KernelActivity final : public Activity {
  void follow_members(const Survey& survey) override {
    disks_.clear();
    for (const Member& member : survey.members)
      disks_.push_back(
          {DiskStats(survey.uuid(), member), member.choice.classification.device_class != DeviceClass::ssd});
  }
  DiskActivity disk_activity() override {
    DiskActivity activity;
    for (Disk& disk : disks_) {
      const DiskCounters counters = disk.stats.read().own.value_or(DiskCounters{});
      activity.reads.count += counters.reads.count;
      activity.reads.milliseconds += counters.reads.milliseconds;
      if (disk.spins)
        activity.hdd_requests = activity.hdd_requests.value_or(0) + counters.reads.count + counters.others.count;
    }
    return activity;
  }
  DataTaken data_taken(const Filesystem& filesystem) override {
    const SpaceInfo data = Sysfs(filesystem.uuid).space(Kind::data);
    return {data.claimed, data.claimed - data.used};
  }
  bool on_battery() override { return tierd::on_battery(); }
  std::string who_is_balancing(const Filesystem& filesystem) override {
    return tierd::who_is_balancing(Btrfs(filesystem));
  }
  OtherJobs other_jobs(const Filesystem& filesystem) override {
    if (!maintenance_ || maintenance_->held_by_another()) maintenance_.emplace(filesystem.uuid);
    const Btrfs btrfs(filesystem);
    return {maintenance_->held_by_another() ? "a btrfsmaintenance job"
                                            : running_job(btrfs, Sysfs(filesystem.uuid).devids()),
            has_snapshots_to_clean(btrfs)};
  }
  void let_other_jobs_run() override { maintenance_.reset(); }

  struct Disk {
    DiskStats stats;
    bool spins;
  };
  std::vector<Disk> disks_;
  std::optional<MaintenanceLock> maintenance_;
};

}  // namespace

std::shared_ptr<const PoolAccess> kernel_access(const Paths& paths, Surveyor& surveyor) {
  struct Owner {
    Owner(const Paths& paths, Surveyor& surveyor)
        : reader(surveyor), space(surveyor.files), executor(paths, surveyor.files, space.reserve), standing(paths) {}

    KernelReader reader;
    KernelLocks locks;
    KernelSpace space;
    KernelExecutor executor;
    KernelActivity activity;
    StandingFence standing;
    PoolAccess access{reader, locks, executor, space, activity, standing};
  };
  const auto parts = std::make_shared<Owner>(paths, surveyor);
  return {parts, &parts->access};
}

}  // namespace tierd
