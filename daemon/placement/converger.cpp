#include "placement/converger.hpp"

#include <cmath>

#include "placement/gain_recorder.hpp"
#include "policies/model/commands.hpp"

namespace tierd {

Plan Converger::plan(const Survey& survey, bool reserve_held) const {
  PlanOptions options{.reserve_held = reserve_held};
  track_record_.inform(options, clock_.uptime());
  Plan next = plan_for(survey, options);
  const auto stopped = [&] {
    return next.steps.empty() ? std::nullopt
                              : track_record_.stopped(clock_.uptime(), traits(next.steps.front()).is_for_files);
  };
  if (stopped() && traits(next.steps.front()).is_for_files) {
    options.files_stopped = true;
    // A balance would write their plugs out in full.
    for (const FileChunk& chunk : survey.layout->file_chunks) options.stuck.insert(chunk.start);
    if (Plan without_files = plan_for(survey, options); !without_files.steps.empty()) next = std::move(without_files);
  }
  if (const auto why = stopped()) {
    next.state = PlacementState::blocked;
    next.reason = *why;
    next.remedy = "See `tierd history` and `dmesg`; " + command_on("tierd apply", survey.conditions.mount) +
                  " tries again at once.";
    next.steps.clear();
  }
  return next;
}

void Converger::set_hints(Survey& survey, Supervisor& supervisor) const {
  const auto changes = plan(survey).hints;
  if (changes.empty()) return;
  for (const HintChange& change : changes) {
    access_.executor.write_hint(survey.pool.filesystem, change);
    supervisor.report(
        as_change({"hint", name(change.to), "changed " + describe(change), Severity::info, change.devid}));
  }
  survey = resurvey(survey.pool);
}

Survey Converger::resurvey(const Pool& pool, const ReadOptions& options) const {
  Survey survey = access_.reader.survey(access_.reader.refreshed(pool), options);
  if (!survey.memory_is_known()) throw Error(survey.conditions.database_error);
  store_.save(survey.uuid(), survey.stored, survey.memory);
  survey.stored = survey.memory;
  return survey;
}

Convergence Converger::run(const Pool& pool, const Lock& /*acting*/, Supervisor& supervisor) {
  Convergence state{resurvey(pool)};
  set_hints(state.survey, supervisor);
  track_record_.start_run();
  const Filesystem& filesystem = state.survey.pool.filesystem;
  if (state.survey.layout && !state.survey.conditions.read_only) access_.space.take_up_parked_reserve(filesystem);
  try {
    state.reserve_parked = take_steps(state, supervisor) == Supervisor::Verdict::rest && access_.space.holds_reserve();
    let_go_of_gaps(state);
  } catch (...) {
    access_.space.release_held_gaps();
    if (access_.space.holds_reserve()) access_.space.release_reserve(pool.filesystem);
    throw;
  }
  if (state.reserve_parked) access_.space.park_reserve(filesystem);
  if (access_.space.holds_reserve()) access_.space.release_reserve(filesystem);
  // Only a reserve that was no help must not be built again.
  if (!state.plan.steps.empty()) track_record_.start_run();
  const Conditions& conditions = state.survey.conditions;
  if (state.steps_taken > 0 && !conditions.degradation.any() && !conditions.read_only)
    access_.executor.commit(filesystem);
  state.plan = plan(state.survey, state.reserve_parked);
  if (state.steps_taken > 0 && !state.survey.files.by_command)
    state.gain = measure_after_migration(access_.reader, store_, state.survey, state.plan);
  return state;
}

bool Converger::let_go_of_gaps(Convergence& state) {
  if (!access_.space.release_held_gaps()) return false;
  const Conditions& conditions = state.survey.conditions;
  if (!conditions.degradation.any() && !conditions.read_only) access_.executor.commit(state.survey.pool.filesystem);
  state.survey = resurvey(state.survey.pool);
  return true;
}

// Returns why it ended.
Supervisor::Verdict Converger::take_steps(Convergence& state, Supervisor& supervisor) {
  using Verdict = Supervisor::Verdict;
  while (!supervisor.stopping()) {
    state.plan = plan(state.survey, access_.space.holds_reserve());
    if (access_.space.holds_reserve() &&
        (state.plan.steps.empty() || !traits(state.plan.steps.front()).uses_reserve || state.survey.no_reserve)) {
      access_.space.release_reserve(state.survey.pool.filesystem);
      access_.executor.commit(state.survey.pool.filesystem);
      state.survey = resurvey(state.survey.pool);
      continue;
    }
    if (state.plan.steps.empty()) {
      if (let_go_of_gaps(state)) continue;
      break;
    }
    if (!traits(state.plan.steps.front()).holds_gaps && let_go_of_gaps(state)) continue;
    const Verdict verdict = supervisor.consider(state.survey, state.plan);
    if (verdict == Verdict::rest || verdict == Verdict::leave) return verdict;
    if (verdict == Verdict::plan_again) {
      state.survey = resurvey(state.survey.pool);
    } else if (take_step(state, supervisor) == StepEnd::stopped) {
      break;
    }
  }
  return Verdict::leave;
}

StepEnd Converger::take_step(Convergence& state, Supervisor& supervisor) {
  const Step step = state.plan.steps.front();
  if (state.steps_taken++ == 0) measure_before_migration(access_.reader, store_, state.survey, state.plan);
  const Seconds began = clock_.uptime();
  const StepOutcome outcome = access_.executor.run_step(step, state.survey, supervisor);
  if (outcome.end != StepEnd::finished && access_.space.release_held_gaps() && outcome.end != StepEnd::degraded)
    access_.executor.commit(state.survey.pool.filesystem);
  const bool reserve_failed = traits(step).builds_reserve && outcome.end != StepEnd::finished;
  if (outcome.end == StepEnd::low_space || reserve_failed) access_.space.release_reserve(state.survey.pool.filesystem);
  const Survey before = std::exchange(
      state.survey,
      resurvey(state.survey.pool, {.before_step = &state.survey.layout.value(), .moved = traits(step).chunk}));
  const Seconds now = clock_.uptime();
  const auto& after = state.survey.layout;
  Judgement judgement = track_record_.judge(step, outcome, *before.layout, after ? &*after : nullptr, now);
  judgement.moved = judgement.chunk_moved() ? traits(step).to_copy : outcome.rewritten;
  state.moves += judgement.chunk_moved() ? 1 : 0;
  (judgement.chunk_moved() ? state.bytes_moved : state.files_moved) += judgement.moved;
  supervisor.step_ended(step, judgement, now - began);
  if (!judgement.event) return outcome.end;
  if (judgement.result == StepResult::surprise && before.trusts_hints && !traits(step).holds_gaps) {
    judgement.event->message += ": this kernel does not honour the hints, so for " +
                                duration_text(tunables::kDistrustOfHints) + " tierd uses fences as on a stock kernel";
    store_.save(before.uuid(), {}, {.hint_distrust = HintDistrust{kernel_build(), std::floor(clock_.wall_time())}});
    state.survey = resurvey(state.survey.pool);
  }
  judgement.event->numbers.insert({{"seconds", now - began}, {"fenced_seconds", outcome.fenced_for}});
  supervisor.report(*judgement.event);
  return outcome.end;
}

}  // namespace tierd
