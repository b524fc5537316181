#include "placement/controller.hpp"

#include <cmath>

#include "levers/fence_lifter.hpp"
#include "policies/pacing/standing_fence.hpp"
#include "pool/kernel_memory.hpp"
#include "pool/status_builder.hpp"

namespace tierd {
namespace {

constexpr Seconds kRetryAfterError = kMinute;
constexpr Seconds kRetryBlockedUndo = 2;
constexpr Seconds kRetryAfterStall = 2;
constexpr Seconds kRetryDatabase = 10;
constexpr Seconds kMountCheckInterval = 10;
// For an undo that another operation holds up. The daemon comes back to it, so it need not wait long.
constexpr Seconds kPatienceInDaemon = 1;
// A reserve keeps the mount busy, so it is parked for a longer rest.
constexpr Seconds kLongestRestInRun = 10;

}  // namespace

PlacementController::PlacementController(Pool pool, bool dry_run, const Surroundings& surroundings)
    : access_(surroundings.access),
      store_(surroundings.store),
      clock_(surroundings.clock),
      sink_(surroundings.sink),
      snapshot_(surroundings.snapshot),
      called_off_(surroundings.called_off),
      dry_run_(dry_run),
      pool_(std::move(pool)),
      converger_(access_, store_, clock_),
      pacer_(access_.activity, clock_),
      announcer_(dry_run) {}

void PlacementController::run_once(bool forced) {
  try {
    advance(forced);
  } catch (const UndoBlocked& error) {
    state_ = fail(error.what(), true);
  } catch (const Interrupted&) {
    state_ = State::failed;
    retry_at_ = clock_.uptime();
  } catch (const std::exception& error) {
    state_ = fail(error.what(), false);
  }
  fence_is_standing_ = has_standing_fence();
  access_.activity.let_other_jobs_run();
}

void PlacementController::retire() try {
  access_.standing.lift(*this);
  if (const auto acting = reserve_parked_ ? access_.locks.try_lock(pool_.filesystem) : std::nullopt)
    release_parked_reserve();
  if (pool_.managed && !dry_run_) release_plugs("the daemon is stopping");
} catch (const std::exception& error) {
  state_ = fail(error.what(), true);
}

void PlacementController::advance(bool forced) {
  forced |= access_.standing.has_fallen(*this);
  forced |= give_space_back();
  // At a shutdown, a `nofail` mount may go before this service is stopped.
  if (has_standing_fence() && (pacer_.going_down() || is_locked(Lock::Purpose::waiting))) {
    access_.standing.lift(*this);
    retry_at_ = clock_.uptime();
    return;
  }
  if (survey_) pacer_.watch_writes(*survey_);
  const bool changed = needs_survey(forced);
  if (changed) state_ = resurvey();
  if (changed && survey_ && pool_.managed && !dry_run_ && access_.space.release_excess_gaps(*survey_))
    state_ = resurvey();
  if (state_ == State::waiting) state_ = try_to_move();
  if ((state_ == State::idle || state_ == State::waiting) && pool_.managed && !dry_run_ && !reserve_parked_)
    restore_plugs();
  if ((has_standing_fence() ? !fence_fits_survey_ : pool_.config.standing_fence) && !dry_run_ && survey_)
    update_standing_fence();
}

bool PlacementController::needs_survey(bool forced) {
  const std::string signature = access_.reader.activity_signature(pool_.filesystem);
  const bool active = std::exchange(signature_, signature) != signature;
  forced |= survey_ && pool_.managed && access_.reader.watch_files(survey_, active);
  if (forced || (retry_at_ && clock_.uptime() >= *retry_at_) || was_forced_read_only()) return true;
  if (state_ == State::yielding && !is_locked(Lock::Purpose::acting)) return true;
  if (!pool_.managed) return active && access_.reader.fingerprint(pool_.filesystem, false) != unopened_fingerprint_;
  return active && (!survey_ || survey_->awaits_extents ||
                    access_.reader.fingerprint(pool_.filesystem, true) != survey_->fingerprint);
}

// The kernel tells nobody when it does that.
bool PlacementController::was_forced_read_only() {
  if (clock_.uptime() < next_mount_check_ || !pool_.filesystem.writable()) return false;
  next_mount_check_ = clock_.uptime() + kMountCheckInterval;
  return !access_.reader.refreshed(pool_).filesystem.writable();
}

PlacementController::State PlacementController::resurvey() {
  pool_ = access_.reader.refreshed(pool_);
  bool alone = has_standing_fence() || !is_locked(Lock::Purpose::acting);
  // So that a disk that is stalled already, and holds up the survey, is found.
  if (!survey_) snapshot_.post_devices(access_.reader.survey_devices_only(pool_));
  if (!pool_.managed) {
    unopened_fingerprint_ = access_.reader.fingerprint(pool_.filesystem, false);
    if (!std::exchange(asked_, false) && !reserve_parked_ && !access_.executor.has_leftover(pool_.filesystem, false)) {
      observe(access_.reader.survey(pool_, {.opens = false}));
      return settle_on(converger_.plan(*survey_));
    }
  }
  if (!survey_) observe(access_.reader.survey(pool_, {OnStall::read_trees}));
  if (alone && !dry_run_ && !has_standing_fence()) alone = recover();
  observe(access_.reader.survey(pool_, {OnStall::read_trees}));
  if (alone && pool_.managed && !dry_run_) alone = set_hints();
  if (alone && pool_.managed) name_rival();
  reserve_parked_ =
      alone && !dry_run_ && !survey_->conditions.read_only && access_.space.has_parked_reserve(pool_.filesystem);
  Plan plan = converger_.plan(*survey_, reserve_parked_);
  if ((plan.steps.empty() || !pool_.managed) && release_parked_reserve()) return resurvey();
  if (alone) return settle_on(std::move(plan));
  plan.state = PlacementState::moving;
  plan.reason = "another tierd is at work";
  plan.steps.clear();
  settle_on(std::move(plan));
  return State::yielding;
}

// A plan with steps is published once it is known whether they may be taken.
PlacementController::State PlacementController::settle_on(Plan plan) {
  plan_ = std::move(plan);
  schedule_retry();
  if (pool_.managed && !plan_.steps.empty()) return State::waiting;
  pacer_.note_no_steps();
  publish(plan_);
  return State::idle;
}

PlacementController::State PlacementController::try_to_move() {
  const auto wait = dry_run_ ? Wait{WaitCode::dry_run, "dry run: would first " + traits(plan_.steps.front()).text}
                             : pacer_.reason_to_wait(*survey_, plan_);
  if (wait) publish_wait(plan_, *wait);
  if (wait || is_locked(Lock::Purpose::waiting)) return State::waiting;
  access_.standing.lift(*this);
  const auto acting = access_.locks.try_lock(pool_.filesystem);
  if (!acting) return State::waiting;
  state_ = State::moving;
  access_.executor.undo_leftover(pool_.filesystem, *this, kPatienceInDaemon);
  Convergence result = converger_.run(pool_, *acting, *this);
  // Files move all day, and each move has its own line.
  if (result.moves > 0 || result.files_moved == 0) announcer_.forget_state();
  reserve_parked_ = result.reserve_parked;
  observe(std::move(result.survey));
  const State next = settle_on(std::move(result.plan));
  if (next == State::waiting) publish(plan_);
  if (result.gain) report(*result.gain);
  return next;
}

PlacementController::State PlacementController::fail(const std::string& error, bool undo_blocked) {
  // An unmount in the middle of a survey is no news.
  if (!access_.reader.is_still_mounted(pool_.filesystem)) return State::failed;
  plan_ = {.state = PlacementState::blocked,
           .reason = error,
           .misplaced_metadata = plan_.misplaced_metadata,
           .misplaced_data = plan_.misplaced_data};
  retry_at_ = clock_.uptime() + (undo_blocked ? kRetryBlockedUndo : kRetryAfterError);
  publish(plan_, std::nullopt, undo_blocked);
  return State::failed;
}

// Also on filesystems that are only observed: `tierd apply` may have died there.
bool PlacementController::recover() {
  if (!access_.executor.has_leftover(pool_.filesystem, true)) return true;
  const auto acting = access_.locks.try_lock(pool_.filesystem);
  if (acting) access_.executor.undo_leftover(pool_.filesystem, *this, kPatienceInDaemon);
  return acting.has_value();
}

// At once, unlike moves: hints cost nothing, and keep new chunks from straying meanwhile.
bool PlacementController::set_hints() {
  if (!survey_->has_hints() || converger_.plan(*survey_).hints.empty()) return true;
  const auto acting = access_.locks.try_lock(pool_.filesystem);
  if (!acting) return false;
  Survey survey = *survey_;
  converger_.set_hints(survey, *this);
  observe(std::move(survey));
  return true;
}

void PlacementController::name_rival() {
  const bool balancing = survey_->conditions.exclusive_operation == "balance";
  if (std::exchange(rival_named_, balancing) || !balancing) return;
  const std::string who = access_.activity.who_is_balancing(pool_.filesystem);
  pacer_.note_rival(who);
  report({"rival", "balance", "a balance is running that may undo the placement: " + who});
}

bool PlacementController::release_parked_reserve() {
  if (!std::exchange(reserve_parked_, false)) return false;
  access_.space.release_reserve(pool_.filesystem);
  return true;
}

// It comes before all else, and so waits for no survey, database, pause, window or backoff.
bool PlacementController::give_space_back() {
  const bool had_plugs = std::exchange(was_managed_, pool_.managed);
  if (dry_run_) return false;
  if (!pool_.managed) return had_plugs && release_plugs("the config no longer lists the pool");
  if (!access_.space.has_run_short(pool_.filesystem, survey_ ? survey_->floor.free : pool_.config.mover.min_free))
    return false;
  const bool had_reserve = state_ != State::moving && release_parked_reserve();
  const bool had_gaps = !moves_a_chunk_ && access_.space.release_held_gaps();
  return release_plugs("free space is running low") || had_reserve || had_gaps;
}

// A failure must hold up nothing else, and the next write brings another try.
bool PlacementController::release_plugs(const std::string& why) try {
  const Bytes freed =
      access_.reader.is_still_mounted(pool_.filesystem) ? access_.space.release_plugs(pool_.filesystem) : 0;
  if (freed > 0)
    report(as_change(
        {"release", "unneeded-plugs", "freed " + size_text(freed) + " that tierd had kept for files, since " + why}));
  return freed > 0;
} catch (const Error& error) {
  if (std::exchange(last_release_error_, error.what()) != error.what()) sink_.log(error.what(), Severity::warning);
  return false;
}

void PlacementController::restore_plugs() {
  const Conditions& conditions = survey_->conditions;
  if (!access_.space.lacks_plugs(*survey_) || pool_.config.placement == Placement::off || !conditions.pause.empty() ||
      !conditions.exclusive_operation.empty() || !plan_.blockers.empty() || stopping())
    return;
  const auto acting = has_standing_fence() ? std::optional(Lock()) : access_.locks.try_lock(pool_.filesystem);
  if (!acting) return;
  pacer_.overlook_own_writes();
  access_.space.restore_plugs(*survey_, *this);
  retry_at_ = clock_.uptime();
}

void PlacementController::update_standing_fence() {
  const PoolConfig& config = pool_.config;
  const bool wanted = wants_standing_fence(
      {.configured = pool_.managed && config.standing_fence && config.placement == Placement::automatic,
       .hints_work = survey_->trusts_hints,
       .paused = survey_->paused_until.has_value(),
       .going_down = pacer_.going_down(),
       .is_up = has_standing_fence(),
       .state = plan_.state});
  if (!wanted && !has_standing_fence()) return;
  // No size can change during another exclusive operation.
  if (!survey_->layout || !survey_->conditions.exclusive_operation.empty() || is_locked(Lock::Purpose::waiting)) return;
  const auto before = access_.standing.fences();
  access_.standing.set(wanted ? standing_fences(*survey_->layout, survey_->floor) : std::vector<Fence>{}, *survey_,
                       *this);
  fence_is_standing_ = has_standing_fence();
  fence_fits_survey_ = true;
  if (access_.standing.fences() != before) state_ = resurvey();
}

// For what ends without any sign in sysfs.
void PlacementController::schedule_retry() {
  retry_at_ = converger_.next_retry();
  const auto no_later_than = [&](Seconds delay) {
    const Seconds time = clock_.uptime() + delay;
    retry_at_ = std::min(retry_at_.value_or(time), time);
  };
  for (const auto& wall : {survey_->paused_until, survey_->errors_old_from}) {
    if (wall) no_later_than(*wall - clock_.wall_time());
  }
  if (!survey_->conditions.degradation.stalled.empty()) no_later_than(kRetryAfterStall);
  if (!survey_->memory_is_known()) no_later_than(kRetryDatabase);
}

bool PlacementController::stopping() {
  return called_off_() || pacer_.going_down() || is_locked(Lock::Purpose::pausing);
}

Supervisor::Verdict PlacementController::consider(const Survey& survey, const Plan& plan) {
  observe(survey);
  if (give_space_back()) return Verdict::plan_again;
  const Seconds began = clock_.uptime();
  for (bool waited = false;; waited = true) {
    if (stopping() || is_locked(Lock::Purpose::waiting)) return Verdict::leave;
    const auto wait = pacer_.reason_to_wait(survey, plan);
    if (!wait && waited) return Verdict::plan_again;
    if (!wait) break;
    if (!wait->brief || clock_.uptime() - began > kLongestRestInRun) return Verdict::rest;
    publish_wait(plan, *wait);
    clock_.sleep_for(tunables::kWatchInterval);
  }
  Plan moving = plan;
  moving.state = PlacementState::moving;
  publish(moving);
  pacer_.step_begins();
  const StepTraits next = traits(plan.steps.front());
  moves_a_chunk_ = !next.is_for_files || next.chunk != nullptr;
  return Verdict::go;
}

void PlacementController::step_goes_on() {
  pacer_.step_goes_on();
  // A step for files needs its plugs, and stops by itself at the floor.
  if (moves_a_chunk_) give_space_back();
}

void PlacementController::step_ended(const Step& step, const Judgement& judgement, Seconds duration) {
  const StepTraits done = traits(step);
  moves_a_chunk_ = false;
  moved_ += judgement.moved;
  progress_.note_step(judgement.moved, duration);
  // Files have `data.daily_writes` for a budget.
  if (done.is_paced) pacer_.move_ended(done.is_for_files ? 0 : done.to_copy, duration);
}

void PlacementController::observe(Survey survey) {
  const Degradation& degradation = survey.conditions.degradation;
  // Reads are steered by the chunk map, which is the same as before the stall.
  if (!survey.layout && survey_ && !degradation.stalled.empty()) {
    survey.layout = survey_->layout;
    survey.claims = survey_->claims;
  }
  if (survey.memory_is_known()) {
    PoolMemory& memory = survey.memory;
    if (const auto news = announcer_.new_degradation(degradation, memory.degraded, pool_.filesystem.path()))
      report(*news);
    memory.degraded = degradation.any();
    if (pool_.managed && !std::exchange(kernel_noticed_, true)) {
      if (const auto alert = notice_kernel(memory, survey.kernel)) report(*alert);
    }
    if (!saved_budget_) pacer_.budget().recall(saved_budget_.emplace(memory.repeat_moves));
    // Of a pool that is only observed, no more is kept than its health needs.
    const auto kept = [&](const PoolMemory& all) {
      return pool_.managed ? all : PoolMemory{.errors = all.errors, .degraded = all.degraded};
    };
    save(kept(survey.stored), kept(memory));
    survey.stored = memory;
  }
  pacer_.observe(survey);
  for (const Event& event : announcer_.new_warnings(survey.warnings)) {
    if (pool_.managed) report(event);
  }
  status_ = status_of(survey);
  survey_ = std::make_shared<const Survey>(std::move(survey));
  fence_fits_survey_ = false;
}

void PlacementController::save(const PoolMemory& before, const PoolMemory& after) try {
  if (!dry_run_) store_.save(pool_.filesystem.uuid, before, after);
} catch (const Error& error) {
  if (std::exchange(last_save_error_, error.what()) != error.what()) sink_.log(error.what(), Severity::warning);
}

void PlacementController::publish(const Plan& plan, std::optional<WaitCode> waiting_for, bool undo_blocked) {
  Budget& budget = pacer_.budget();
  budget.note_plan(plan);
  if (pool_.managed && saved_budget_)
    save({.repeat_moves = std::exchange(*saved_budget_, budget.record())}, {.repeat_moves = budget.record()});
  if (pool_.managed && survey_) {
    for (const Event& event : announcer_.new_advice(survey_->advice, plan.state)) report(event);
  }
  if (const auto event = pool_.managed || undo_blocked ? announcer_.new_state(plan, waiting_for) : std::nullopt)
    report(*event);
  if (!survey_) return;
  set_placement(status_, plan, waiting_for);
  if (waiting_for) status_.placement.waiting_until = waiting_until_;
  progress_.note_plan(plan);
  if (pool_.managed && !dry_run_ && !plan.steps.empty() && plan.to_copy > 0)
    status_.placement.progress = progress_.status(0, pool_.config.mover.duty_cycle);
  status_.interrupted_move = undo_blocked;
  status_.standing_fence = has_standing_fence();
  status_.moved = moved_;
  snapshot_.post(status_, survey_, clock_.uptime());
}

void PlacementController::publish_wait(Plan plan, const Wait& wait) {
  plan.reason += "; " + wait.reason;
  if (wait.brief) plan.state = PlacementState::moving;
  waiting_until_ =
      wait.until ? std::optional(std::ceil(clock_.wall_time() + *wait.until - clock_.uptime())) : std::nullopt;
  publish(plan, wait.code);
}

}  // namespace tierd
