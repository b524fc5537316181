#include "service/gates.hpp"

#include "base/clock.hpp"
#include "base/text.hpp"
#include "kernel/battery.hpp"
#include "kernel/other_jobs.hpp"

namespace tierd {
namespace {

constexpr const char* kConvergedKey = "converged-roles";
constexpr const char* kBudgetKey = "repeat-moves";

Seconds into_week() {
  const auto wall = static_cast<time_t>(wall_time());
  tm local{};
  localtime_r(&wall, &local);
  return (local.tm_wday + 6) % 7 * kDay + local.tm_hour * kHour + local.tm_min * kMinute;
}

}  // namespace

void Gates::set_going_down(bool going_down) {
  // Where there is no logind, the clocks still tell of a suspend.
  const Seconds suspended = uptime() - read_clock(CLOCK_MONOTONIC);
  const bool slept = suspended - time_suspended_.exchange(suspended) > 1;
  if (slept || (going_down_ && !going_down)) resumed_at_ = uptime();
  going_down_ = going_down;
}

void Gates::observe(const Survey& survey) {
  roles_ = join(survey.members, " ", [](const Member& m) { return m.uuid + name(m.choice.role); });
  if (survey.facts_are_known() && !std::exchange(recalled_, true)) {
    converged_roles_ = fact(survey.facts, kConvergedKey);
    if (const auto budget = words(fact(survey.facts, kBudgetKey)); budget.size() == 2) {
      budget_since_ = real(parse_number(budget[0]).value_or(0));
      now_.repeated_today = parse_number(budget[1]).value_or(0);
    }
  }
  const std::string members = join(survey.members, ";", [](const Member& m) { return m.uuid + m.path; });
  if (std::exchange(members_, members) == members) return;
  now_.last_change = uptime();
  disks_.clear();
  for (const Member& member : survey.members) {
    disks_.push_back({DiskStats(survey.uuid(), member), member.choice.classification.device_class != DeviceClass::ssd});
  }
}

RequestCounters Gates::sample_reads() {
  RequestCounters reads;
  uint64_t hdd_requests = 0;
  for (Disk& disk : disks_) {
    const DiskCounters counters = disk.stats.read().own.value_or(DiskCounters{});
    reads.count += counters.reads.count;
    reads.milliseconds += counters.reads.milliseconds;
    hdd_requests += disk.spins ? counters.reads.count + counters.others.count : 0;
  }
  const bool none_spins = std::ranges::none_of(disks_, &Disk::spins);
  if (std::exchange(hdd_requests_, hdd_requests) != hdd_requests || none_spins) now_.last_hdd_activity = uptime();
  return reads;
}

void Gates::look_for_readers() {
  const bool may_rest = now_.last_step_length > tunables::kUnnoticedMove;
  if (may_rest && !foreground_.window_is_over(uptime())) sleep_for(Foreground::kWindow);
  now_.latency_now = foreground_.latency_since_step(sample_reads(), uptime());
}

void Gates::look_for_other_jobs(const Survey& survey) {
  if (!maintenance_ || maintenance_->held_by_another()) maintenance_.emplace(survey.uuid());
  const Btrfs btrfs(survey.pool.filesystem);
  now_.other_job =
      maintenance_->held_by_another() ? "a btrfsmaintenance job" : running_job(btrfs, Sysfs(survey.uuid()).devids());
  now_.cleanup_since =
      has_snapshots_to_clean(btrfs) ? std::optional(now_.cleanup_since.value_or(uptime())) : std::nullopt;
}

std::optional<Wait> Gates::reason_to_wait(const Survey& survey, const Plan& plan) {
  now_.last_change = std::max<Seconds>(now_.last_change, resumed_at_);
  // A day that begins in the future was begun under a wrong clock.
  budget_since_ = std::min(budget_since_, wall_time());
  if (wall_time() - budget_since_ > kDay || roles_ != converged_roles_) now_.repeated_today = 0;
  look_for_readers();
  now_.now = uptime();
  now_.into_week = into_week();
  now_.to_copy = plan.to_copy;
  now_.going_down = going_down_;
  now_.on_battery = on_battery();
  // Looking for other jobs may read from the disks, so it waits until nothing else is in the way.
  Circumstances alone = now_;
  alone.other_job.clear();
  alone.cleanup_since.reset();
  const MoverSettings& settings = survey.pool.config.mover;
  auto wait = tierd::reason_to_wait(settings, alone);
  if (!wait) {
    look_for_other_jobs(survey);
    wait = tierd::reason_to_wait(settings, now_);
  }
  if (wait) leave();
  return wait;
}

void Gates::step_begins() { foreground_.step_begins(sample_reads(), uptime()); }

void Gates::step_goes_on() {
  if (foreground_.window_is_over(uptime())) foreground_.end_window(sample_reads(), uptime());
}

void Gates::step_ended(const Step& step, Seconds duration) {
  if (step.action != Action::move) return;
  now_.last_step_end = uptime();
  now_.last_step_length = duration;
  now_.latency_during_step = foreground_.step_ends(sample_reads(), uptime());
  if (roles_ != converged_roles_) return;
  if (now_.repeated_today == 0) budget_since_ = wall_time();
  now_.repeated_today += step.chunk.used;
  facts_[kBudgetKey] = decimal(budget_since_, 0) + " " + std::to_string(now_.repeated_today);
}

void Gates::note_plan(const Plan& plan) {
  const Bytes misplaced = plan.misplaced_metadata + plan.misplaced_data;
  const bool undone_by_rival =
      misplaced_at_rival_ && plan.state == PlacementState::pending && misplaced > *misplaced_at_rival_;
  if (plan.blockers.empty()) misplaced_at_rival_.reset();
  if (plan.blockers.empty()) last_misplaced_ = misplaced;
  const bool as_far_as_it_goes = plan.steps.empty() && !plan.leftover_reason.empty();
  if (plan.state != PlacementState::converged && !as_far_as_it_goes && !undone_by_rival) return;
  if (std::exchange(converged_roles_, roles_) != roles_) facts_ = {{kConvergedKey, roles_}, {kBudgetKey, ""}};
}

}  // namespace tierd
