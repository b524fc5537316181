#include "service/converger.hpp"

#include "base/clock.hpp"
#include "kernel/patched.hpp"

namespace tierd {

Plan Converger::plan(const Survey& survey, bool reserve_held) const {
  PlanOptions options{.reserve_held = reserve_held};
  track_record_.inform(options, uptime());
  Plan next = plan_for(survey, options);
  if (const auto why = track_record_.stopped(uptime()); why && !next.steps.empty()) {
    next.state = PlacementState::blocked;
    next.reason = *why;
    next.remedy = "See `tierd history` and `dmesg`; `tierd apply` tries again at once.";
    next.steps.clear();
  }
  return next;
}

std::optional<Seconds> Converger::next_retry() const { return track_record_.next_retry(uptime()); }

void Converger::set_hints(Survey& survey, Supervisor& supervisor) const {
  const auto changes = plan(survey).hints;
  if (changes.empty()) return;
  store_.remember(survey.uuid(), survey.to_remember);
  for (const HintChange& change : changes) {
    write_hint(Sysfs(survey.uuid()), change.devid, change.to);
    supervisor.report({"hint", name(change.to), "changed " + describe(change), Severity::info, change.devid});
  }
  survey = take_survey(refreshed(survey.pool), store_);
  store_.remember(survey.uuid(), survey.to_remember);
}

Convergence Converger::run(const Pool& pool, const Lock& /*acting*/, Supervisor& supervisor) {
  Convergence state{take_survey(refreshed(pool), store_)};
  store_.remember(state.survey.uuid(), state.survey.to_remember);
  set_hints(state.survey, supervisor);
  track_record_.start_run();
  Reserve reserve;
  bool wrote = false;
  for (bool going = true; going && !supervisor.stopping();) {
    state.plan = plan(state.survey, reserve.held());
    // A reserve serves metadata alone, and its chunks would only confuse what follows.
    if (reserve.held() && (state.plan.steps.empty() || state.plan.steps.front().chunk.kind == Kind::data)) {
      reserve.release();
      Btrfs(state.survey.pool.filesystem).commit();
      state.survey = take_survey(refreshed(pool), store_);
      continue;
    }
    if (state.plan.steps.empty()) break;
    const auto verdict = supervisor.consider(state.survey, state.plan);
    if (verdict == Supervisor::Verdict::go) {
      wrote = true;
      going = take_step(state, reserve, supervisor);
    } else {
      going = verdict == Supervisor::Verdict::plan_again;
      if (going) state.survey = take_survey(refreshed(pool), store_);
    }
  }
  reserve.release();
  // Only a reserve that was no help must not be built again.
  if (!state.plan.steps.empty()) track_record_.start_run();
  if (state.plan.misplaced_metadata == 0 || (state.plan.steps.empty() && !state.plan.leftover_reason.empty()))
    track_record_.note_migration_over();
  if (wrote) Btrfs(state.survey.pool.filesystem).commit();
  state.plan = plan(state.survey);
  return state;
}

bool Converger::take_step(Convergence& state, Reserve& reserve, Supervisor& supervisor) {
  const Step step = state.plan.steps.front();
  const Seconds began = uptime();
  const StepOutcome outcome = run_step(step, state.survey, paths_, reserve, supervisor);
  const Survey before = std::exchange(state.survey, take_survey(refreshed(state.survey.pool), store_));
  const Seconds now = uptime();
  supervisor.step_ended(step, now - began);

  Event event;
  if (outcome.end == StepOutcome::End::stopped) return false;
  if (outcome.end == StepOutcome::End::aborted) {
    reserve.release();
    event = track_record_.note_abort(outcome.detail, now);
  } else if (outcome.end == StepOutcome::End::outdated) {
    event = track_record_.note_outdated(outcome.detail, now);
  } else if (step.action == Action::reserve) {
    event = track_record_.note_reserve(step);
  } else {
    event = track_record_.judge_move(step, *before.layout, *state.survey.layout, outcome.detail, now);
    if (event.reason == "surprise" && before.trusts_hints()) {
      event.message += ": this kernel does not honour the hints, so tierd now steers as on a stock kernel";
      store_.remember(before.uuid(), distrust_of_hints());
      state.survey = take_survey(state.survey.pool, store_);
    }
    if (event.reason != "stuck") {
      ++state.moves;
      state.bytes_moved += step.chunk.used;
    }
  }
  event.numbers.insert({{"seconds", now - began}, {"fenced_seconds", outcome.fenced_for}});
  supervisor.report(event);
  return true;
}

std::optional<Lock> wait_for_turn(const Filesystem& filesystem, Supervisor& supervisor) {
  std::optional<Lock> waiting;
  for (int round = 0; !supervisor.stopping(); ++round) {
    if (auto acting = Lock::try_take(filesystem.uuid, Lock::Purpose::acting)) return acting;
    if (!waiting) waiting = Lock::try_take(filesystem.uuid, Lock::Purpose::waiting);
    if (round == 2) supervisor.report({"wait", "another-tierd", "another tierd is at work here; waiting for it"});
    sleep_for(tunables::kWatchInterval);
  }
  return std::nullopt;
}

}  // namespace tierd
