#include "placement/pacer.hpp"

namespace tierd {
namespace {

Seconds into_week(Seconds wall_time) {
  const auto wall = static_cast<time_t>(wall_time);
  tm local{};
  localtime_r(&wall, &local);
  return (local.tm_wday + 6) % 7 * kDay + local.tm_hour * kHour + local.tm_min * kMinute;
}

}  // namespace

void Pacer::set_going_down(bool going_down) {
  // Where there is no logind, the clocks still tell of a suspend.
  const Seconds suspended = clock_.time_suspended();
  const bool slept = suspended - time_suspended_.exchange(suspended) > 1;
  if (slept || (going_down_ && !going_down)) resumed_at_ = clock_.uptime();
  going_down_ = going_down;
}

void Pacer::observe(const Survey& survey) {
  // Turning `small` on, or changing the budget, begins a first migration too.
  const Claims& claims = survey.claims;
  budget_.set_roles(join(survey.members, " ", [](const Member& m) { return m.uuid + name(m.choice.role); }) +
                    (claims.small ? " small" : "") + (claims.budget ? " " + std::to_string(*claims.budget) : ""));
  const std::string members = join(survey.members, ";", [](const Member& m) { return m.uuid + m.path; });
  if (std::exchange(members_, members) == members) return;
  now_.last_change = clock_.uptime();
  activity_.follow_members(survey);
}

void Pacer::watch_writes(const Survey& survey) {
  const WriteRoom& room = survey.claims.room;
  if (room.configured)
    burst_.observe(activity_.data_taken(survey.pool.filesystem), std::ranges::max(room.wanted.values), clock_.uptime());
  if (!burst_.goes_on(clock_.uptime())) waits_for_burst_since_.reset();
}

RequestCounters Pacer::sample_reads() {
  const DiskActivity activity = activity_.disk_activity();
  if (std::exchange(hdd_requests_, activity.hdd_requests) != activity.hdd_requests || !activity.hdd_requests)
    now_.last_hdd_activity = clock_.uptime();
  return activity.reads;
}

std::optional<Wait> Pacer::reason_to_wait(const Survey& survey, const Plan& plan) {
  const bool may_rest = now_.last_step_length > tunables::kUnnoticedMove;
  if (may_rest && !foreground_.window_is_over(clock_.uptime())) clock_.sleep_for(Foreground::kWindow);
  now_.latency_now = foreground_.latency_since_step(sample_reads(), clock_.uptime());
  now_.last_change = std::max<Seconds>(now_.last_change, resumed_at_);
  now_.repeated_today = budget_.spent_today(clock_.wall_time());
  now_.now = clock_.uptime();
  now_.into_week = into_week(clock_.wall_time());
  now_.to_copy = plan.to_copy;
  if (!plan.steps.empty()) now_.motive = common(plan.steps.front()).motive;
  watch_writes(survey);
  if (burst_.goes_on(now_.now)) waits_for_burst_since_ = waits_for_burst_since_.value_or(now_.now);
  now_.burst_since = survey.claims.room.has_run_out ? std::nullopt : waits_for_burst_since_;
  now_.going_down = going_down_;
  now_.on_battery = activity_.on_battery();
  // Finding other jobs may read from the disks, so it waits until nothing else is in the way.
  Circumstances alone = now_;
  alone.other_job.clear();
  alone.cleanup_since.reset();
  const MoverSettings& settings = survey.pool.config.mover;
  auto wait = tierd::reason_to_wait(settings, alone);
  if (!wait) {
    const OtherJobs jobs = activity_.other_jobs(survey.pool.filesystem);
    now_.other_job = jobs.running;
    now_.cleanup_since = jobs.snapshots_to_clean ? std::optional(now_.cleanup_since.value_or(now_.now)) : std::nullopt;
    wait = tierd::reason_to_wait(settings, now_);
  }
  if (wait) activity_.let_other_jobs_run();
  return wait;
}

void Pacer::step_begins() {
  foreground_.step_begins(sample_reads(), clock_.uptime());
  overlook_own_writes();
}

void Pacer::step_goes_on() {
  if (foreground_.window_is_over(clock_.uptime())) foreground_.end_window(sample_reads(), clock_.uptime());
}

void Pacer::move_ended(Bytes repeated, Seconds duration) {
  now_.last_step_end = clock_.uptime();
  now_.last_step_length = duration;
  now_.latency_during_step = foreground_.step_ends(sample_reads(), clock_.uptime());
  budget_.note_move(repeated, clock_.wall_time());
}

void Pacer::note_rival(const std::string& who) {
  now_.rival = who;
  budget_.note_rival();
}

}  // namespace tierd
