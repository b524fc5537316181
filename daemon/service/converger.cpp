#include "service/converger.hpp"

#include "base/clock.hpp"
#include "kernel/patched.hpp"
#include "policies/commands.hpp"
#include "service/undo.hpp"

namespace tierd {

Plan Converger::plan(const Survey& survey, bool reserve_held) const {
  PlanOptions options{.reserve_held = reserve_held};
  track_record_.inform(options, uptime());
  Plan next = plan_for(survey, options);
  if (const auto why = track_record_.stopped(uptime()); why && !next.steps.empty()) {
    next.state = PlacementState::blocked;
    next.reason = *why;
    next.remedy = "See `tierd history` and `dmesg`; " + command_on("tierd apply", survey.conditions.mount) +
                  " tries again at once.";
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
  survey = resurvey(survey.pool);
}

Survey Converger::resurvey(const Pool& pool) const {
  Survey survey = take_survey(refreshed(pool), store_);
  if (!survey.facts_are_known()) throw Error(survey.conditions.database_error);
  store_.remember(survey.uuid(), survey.to_remember);
  return survey;
}

Convergence Converger::run(const Pool& pool, const Lock& /*acting*/, Supervisor& supervisor) {
  using Verdict = Supervisor::Verdict;
  Convergence state{resurvey(pool)};
  set_hints(state.survey, supervisor);
  track_record_.start_run();
  const auto btrfs = [&] { return Btrfs(state.survey.pool.filesystem); };
  Reserve reserve = state.survey.layout && !state.survey.conditions.read_only ? Reserve::parked_on(btrfs()) : Reserve();
  bool wrote = false;
  Verdict verdict = Verdict::go;
  while ((verdict == Verdict::go || verdict == Verdict::plan_again) && !supervisor.stopping()) {
    state.plan = plan(state.survey, reserve.held());
    // A reserve serves metadata alone, and its chunks would only confuse what follows.
    const bool reserve_is_spent = state.plan.steps.empty() || state.plan.steps.front().chunk.kind == Kind::data;
    if (reserve.held() && (reserve_is_spent || state.survey.no_reserve)) {
      reserve.release(btrfs());
      btrfs().commit();
      state.survey = resurvey(pool);
      continue;
    }
    if (state.plan.steps.empty()) break;
    verdict = supervisor.consider(state.survey, state.plan);
    wrote |= verdict == Verdict::go;
    if (verdict == Verdict::go && !take_step(state, reserve, supervisor)) break;
    if (verdict == Verdict::plan_again) state.survey = resurvey(pool);
  }
  state.reserve_parked = reserve.held() && verdict == Verdict::rest;
  if (state.reserve_parked) reserve.park(btrfs());
  if (reserve.held()) reserve.release(btrfs());
  // Only a reserve that was no help must not be built again.
  if (!state.plan.steps.empty()) track_record_.start_run();
  if (wrote && !state.survey.conditions.degradation.any() && !state.survey.conditions.read_only) btrfs().commit();
  state.plan = plan(state.survey, state.reserve_parked);
  return state;
}

bool Converger::take_step(Convergence& state, Reserve& reserve, Supervisor& supervisor) {
  const Step step = state.plan.steps.front();
  const Seconds began = uptime();
  const StepOutcome outcome = run_step(step, state.survey, paths_, reserve, supervisor);
  if (outcome.end == StepEnd::low_space || (step.action == Action::reserve && outcome.end != StepEnd::finished))
    reserve.release(Btrfs(state.survey.pool.filesystem));
  const Survey before = std::exchange(state.survey, resurvey(state.survey.pool));
  const Seconds duration = uptime() - began;
  supervisor.step_ended(step, duration);
  if (outcome.end == StepEnd::stopped) return false;
  auto event = judge(step, outcome, before, state);
  if (!event) return true;
  event->numbers.insert({{"seconds", duration}, {"fenced_seconds", outcome.fenced_for}});
  supervisor.report(*event);
  return true;
}

std::optional<Event> Converger::judge(const Step& step, const StepOutcome& outcome, const Survey& before,
                                      Convergence& state) {
  const Seconds now = uptime();
  if (outcome.end == StepEnd::low_space) return track_record_.note_abort("low-space", outcome.detail, now);
  if (outcome.end == StepEnd::degraded) return track_record_.note_abort("degraded", outcome.detail, now);
  if (outcome.end == StepEnd::outdated) return track_record_.note_outdated(outcome.detail, now);
  if (outcome.end == StepEnd::cancelled) return track_record_.note_cancelled(step, now);
  if (!state.survey.layout) return std::nullopt;
  const Layout& after = *state.survey.layout;
  const bool is_gone = after.chunk_at(step.chunk.start) == nullptr;
  if (outcome.end == StepEnd::missed && !is_gone) return track_record_.note_miss(step, outcome.detail, now);
  if (step.action == Action::reserve) return track_record_.note_reserve(step);

  Event event = outcome.end == StepEnd::missed
                    ? track_record_.note_overflow(step, now)
                    : track_record_.judge_move(step, *before.layout, after, outcome.error, now);
  if (event.reason == "surprise" && before.trusts_hints()) {
    event.message += ": this kernel does not honour the hints, so for " + duration_text(tunables::kDistrustOfHints) +
                     " tierd steers as on a stock kernel";
    store_.remember(before.uuid(), distrust_of_hints());
    state.survey = resurvey(state.survey.pool);
  }
  if (event.reason != "stuck") {
    ++state.moves;
    state.bytes_moved += step.chunk.used;
  }
  return event;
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
