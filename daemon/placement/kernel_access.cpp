#include "placement/kernel_access.hpp"

#include <fmt/format.h>

#include "files/mirror_check.hpp"
#include "kernel/battery.hpp"
#include "kernel/block_group_audit.hpp"
#include "kernel/other_jobs.hpp"
#include "kernel/patched.hpp"
#include "placement/step_audit.hpp"
#include "placement/step_runner.hpp"
#include "placement/undo.hpp"
#include "policies/files/plugging.hpp"
#include "pool/fence_marker.hpp"
#include "pool/measurement.hpp"

namespace tierd {
namespace {

// For a loop that asks far more often than is worth a look at the locks.
std::function<bool()> stop_check(Supervisor& supervisor) {
  return [&supervisor, next_check = Seconds{0}, stopping = false]() mutable {
    if (stopping || uptime() < next_check) return stopping;
    next_check = uptime() + tunables::kWatchInterval;
    supervisor.step_goes_on();
    return stopping = supervisor.stopping();
  };
}

}  // namespace

Pool KernelAccess::refreshed(const Pool& pool) { return tierd::refreshed(pool); }

bool KernelAccess::is_still_mounted(const Filesystem& filesystem) {
  return Sysfs(filesystem.uuid).instance() == filesystem.instance;
}

Survey KernelAccess::survey(const Pool& pool, OnStall on_stall) {
  return take_survey(pool, store_, {on_stall, &census_, &files_});
}

Survey KernelAccess::survey_devices_only(const Pool& pool) { return tierd::survey_devices_only(pool); }

Survey KernelAccess::survey_unopened(const Pool& pool) { return take_survey(pool, store_, {.opens = false}); }

std::string KernelAccess::fingerprint_unopened(const Filesystem& filesystem) {
  return fingerprint_of(filesystem, false);
}

bool KernelAccess::has_undo_on_record(const Filesystem& filesystem) try {
  return read_fence_marker(filesystem.uuid) || audit_is_open(filesystem) ||
         store_.undo_records().contains(filesystem.uuid) ||
         (has_hints(Sysfs(filesystem.uuid)) && !store_.memory(filesystem.uuid).lowered_hints.empty());
} catch (const Error&) {
  return true;  // only the filesystem can tell
}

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
  const Filesystem& filesystem = survey.pool.filesystem;
  if (std::holds_alternative<RewriteFiles>(step) || std::holds_alternative<ReleasePlugs>(step))
    return run_audited(filesystem, supervisor, [&] { return run_file_step(step, survey, supervisor); });
  const auto* move = std::get_if<MoveChunk>(&step);
  if (move != nullptr && has_differing_mirrors(survey, move->chunk, stop_check(supervisor)))
    return {.error = kMirrorsDiffer};
  return tierd::run_step(step, survey, paths_, reserve_, supervisor);
}

// There is nothing to undo, so a failure is a setback for the files alone.
StepOutcome KernelAccess::run_file_step(const Step& step, const Survey& survey, Supervisor& supervisor) try {
  if (const auto* rewrite = std::get_if<RewriteFiles>(&step))
    return files_.rewrite(*rewrite, survey, stop_check(supervisor));
  files_.release(std::get<ReleasePlugs>(step), survey);
  return {};
} catch (const Error& error) {
  return {StepEnd::missed, error.what()};
}

void KernelAccess::commit(const Filesystem& filesystem) { Btrfs(filesystem).commit(); }

bool KernelAccess::has_leftover(const Filesystem& filesystem) {
  // A stalled disk would hold the audit up for ever.
  return find_leftover(filesystem, store_) || (audit_is_open(filesystem) && !has_stalled_member(filesystem));
}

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

bool KernelAccess::has_run_short(const Filesystem& filesystem, Bytes floor) {
  const Sysfs sysfs(filesystem.uuid);
  const std::pair now(sysfs.allocated(Kind::metadata) + floor, sysfs.space(Kind::data).claimed);
  return std::exchange(allocated_and_claimed_, now) != now &&
         is_short_of_space(sample_space(Btrfs(filesystem)).free, floor);
}

Bytes KernelAccess::release_plugs(const Filesystem& filesystem) { return tierd::release_plugs(filesystem); }

bool KernelAccess::lacks_plugs(const Survey& survey) { return !plugs_.open_chunks(survey).empty(); }

void KernelAccess::restore_plugs(const Survey& survey, Supervisor& supervisor) {
  run_audited(survey.pool.filesystem, supervisor, [&] {
    plugs_.plug(survey, stop_check(supervisor));
    return StepOutcome{};
  });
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
