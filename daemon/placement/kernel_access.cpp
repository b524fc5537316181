#include "placement/kernel_access.hpp"

#include <fmt/format.h>

#include "kernel/battery.hpp"
#include "kernel/other_jobs.hpp"
#include "kernel/patched.hpp"
#include "placement/step_runner.hpp"
#include "placement/undo.hpp"
#include "pool/measurement.hpp"

namespace tierd {

Pool KernelAccess::refreshed(const Pool& pool) { return tierd::refreshed(pool); }

bool KernelAccess::is_still_mounted(const Filesystem& filesystem) {
  return Sysfs(filesystem.uuid).instance() == filesystem.instance;
}

Survey KernelAccess::survey(const Pool& pool, OnStall on_stall) {
  return take_survey(pool, store_, {on_stall, &census_, &files_});
}

Survey KernelAccess::survey_devices_only(const Pool& pool) { return tierd::survey_devices_only(pool); }

std::string KernelAccess::activity_signature(const Filesystem& filesystem) {
  const Sysfs sysfs(filesystem.uuid);
  return fmt::format("{} {} {} {} {}", sysfs.generation().value_or(0), sysfs.exclusive_operation(),
                     sysfs.allocated(Kind::data), sysfs.allocated(Kind::metadata), sysfs.used(Kind::data));
}

std::string KernelAccess::fingerprint(const Filesystem& filesystem) { return fingerprint_of(filesystem); }

bool KernelAccess::watch_files(const std::shared_ptr<const Survey>& survey, bool written) {
  return files_.watch(survey, written);
}

std::string KernelAccess::kernel_build() { return tierd::kernel_build(); }

Latencies KernelAccess::measure(const Survey& survey) {
  // Enough for a tenth of precision on an HDD, and too short to hold up a migration.
  constexpr size_t kSamples = 32;
  constexpr Seconds kTimeLimit = 3;
  return measure_reads(survey, kSamples, kTimeLimit);
}

bool KernelAccess::is_locked(const Filesystem& filesystem, Lock::Purpose purpose) {
  return Lock::is_taken(filesystem.uuid, purpose);
}

std::optional<Lock> KernelAccess::try_lock(const Filesystem& filesystem) {
  return Lock::try_take(filesystem.uuid, Lock::Purpose::acting);
}

void KernelAccess::write_hint(const Filesystem& filesystem, const HintChange& change) {
  tierd::write_hint(Sysfs(filesystem.uuid), change.devid, change.to);
}

StepOutcome KernelAccess::run_step(const Step& step, const Survey& survey, Supervisor& supervisor) {
  if (const auto* rewrite = std::get_if<RewriteFiles>(&step)) {
    Seconds next_check = 0;
    bool stopping = false;
    return files_.rewrite(*rewrite, survey, [&] {
      if (stopping || uptime() < next_check) return stopping;
      next_check = uptime() + tunables::kWatchInterval;
      supervisor.step_goes_on();
      return stopping = supervisor.stopping();
    });
  }
  if (const auto* release = std::get_if<ReleasePlugs>(&step)) {
    files_.release(*release, survey);
    return {};
  }
  return tierd::run_step(step, survey, paths_, reserve_, supervisor);
}

void KernelAccess::commit(const Filesystem& filesystem) { Btrfs(filesystem).commit(); }

bool KernelAccess::has_leftover(const Filesystem& filesystem) { return find_leftover(filesystem, store_).has_value(); }

void KernelAccess::undo_leftover(const Filesystem& filesystem, Supervisor& supervisor, Seconds patience) {
  tierd::undo_leftover(filesystem, store_, supervisor, patience);
}

bool KernelAccess::holds_reserve() { return reserve_.held(); }

bool KernelAccess::has_parked_reserve(const Filesystem& filesystem) {
  return tierd::has_parked_reserve(Btrfs(filesystem));
}

void KernelAccess::take_up_parked_reserve(const Filesystem& filesystem) {
  reserve_ = Reserve::parked_on(Btrfs(filesystem));
}

void KernelAccess::park_reserve(const Filesystem& filesystem) { reserve_.park(Btrfs(filesystem)); }

void KernelAccess::release_reserve(const Filesystem& filesystem) {
  // Closed first, so that it goes even if the filesystem cannot be opened.
  reserve_ = {};
  remove_parked_reserve(Btrfs(filesystem));
}

std::vector<Fence> KernelAccess::standing_fences() { return standing_.fences(); }

void KernelAccess::set_standing_fences(const std::vector<Fence>& wanted, const Survey& survey, Supervisor& supervisor) {
  standing_.set(wanted, survey, supervisor);
}

void KernelAccess::lift_standing_fences(Supervisor& supervisor) { standing_.lift(supervisor); }

bool KernelAccess::standing_fences_have_fallen(Supervisor& supervisor) { return standing_.has_fallen(supervisor); }

void KernelAccess::follow_members(const Survey& survey) {
  disks_.clear();
  for (const Member& member : survey.members)
    disks_.push_back({DiskStats(survey.uuid(), member), member.choice.classification.device_class != DeviceClass::ssd});
}

DiskActivity KernelAccess::disk_activity() {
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

bool KernelAccess::on_battery() { return tierd::on_battery(); }

std::string KernelAccess::who_is_balancing(const Filesystem& filesystem) {
  return tierd::who_is_balancing(Btrfs(filesystem));
}

OtherJobs KernelAccess::other_jobs(const Filesystem& filesystem) {
  if (!maintenance_ || maintenance_->held_by_another()) maintenance_.emplace(filesystem.uuid);
  const Btrfs btrfs(filesystem);
  return {
      maintenance_->held_by_another() ? "a btrfsmaintenance job" : running_job(btrfs, Sysfs(filesystem.uuid).devids()),
      has_snapshots_to_clean(btrfs)};
}

void KernelAccess::let_other_jobs_run() { maintenance_.reset(); }

}  // namespace tierd
