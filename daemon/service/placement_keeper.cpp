#include "service/placement_keeper.hpp"

#include <fmt/core.h>

#include "base/clock.hpp"
#include "kernel/other_jobs.hpp"
#include "kernel/reserve.hpp"
#include "kernel/sysfs.hpp"
#include "service/kernel_memory.hpp"
#include "service/report.hpp"
#include "service/undo.hpp"

namespace tierd {
namespace {

constexpr Seconds kRetryAfterError = kMinute;
constexpr Seconds kRetryBlockedUndo = 2;
constexpr Seconds kRetryAfterStall = 2;
constexpr Seconds kRetryDatabase = 10;
constexpr const char* kDegradedKey = "degraded";
constexpr Seconds kMountCheckInterval = 10;
// A reserve keeps the mount busy, so it is parked for a longer rest.
constexpr Seconds kLongestRestInRun = 10;

// Read from sysfs alone, so that an idle pool is never even opened.
std::string activity_signature(const Sysfs& sysfs) {
  return fmt::format("{} {} {} {}", sysfs.generation().value_or(0), sysfs.exclusive_operation(),
                     sysfs.allocated(Kind::data), sysfs.allocated(Kind::metadata));
}

}  // namespace

PlacementKeeper::PlacementKeeper(Pool pool, const Paths& paths, Recorder& recorder, bool dry_run, PlacementBoard& board,
                                 std::function<bool()> called_off)
    : recorder_(recorder),
      dry_run_(dry_run),
      store_(paths.state_dir),
      board_(board),
      called_off_(std::move(called_off)),
      pool_(std::move(pool)),
      converger_(paths),
      announcer_(dry_run),
      standing_(paths) {}

void PlacementKeeper::do_round(bool forced) {
  try {
    attend(forced);
  } catch (const std::exception& error) {
    note_failure(error);
  }
  holds_up_shutdown_ = standing_.standing();
  gates_.leave();
}

void PlacementKeeper::retire() try {
  standing_.lift(*this);
  if (Lock::try_take(pool_.filesystem.uuid, Lock::Purpose::acting)) release_reserve();
} catch (const std::exception& error) {
  note_failure(UndoBlocked(error.what()));
}

void PlacementKeeper::note_failure(const std::exception& error) {
  // An unmount in the middle of a look is no news.
  if (Sysfs(pool_.filesystem.uuid).instance() != pool_.filesystem.instance) return;
  plan_ = {.state = PlacementState::blocked,
           .reason = error.what(),
           .misplaced_metadata = plan_.misplaced_metadata,
           .misplaced_data = plan_.misplaced_data};
  const bool undo_blocked = dynamic_cast<const UndoBlocked*>(&error) != nullptr;
  retry_at_ = uptime() + (undo_blocked ? kRetryBlockedUndo : kRetryAfterError);
  publish(plan_, undo_blocked);
}

bool PlacementKeeper::stopping() {
  return called_off_() || gates_.going_down() || Lock::is_taken(pool_.filesystem.uuid, Lock::Purpose::pausing);
}

void PlacementKeeper::report(const Event& event) {
  if (event.kind == "move" && event.reason != "stuck") moved_ += static_cast<Bytes>(event.numbers.at("bytes"));
  recorder_.report(pool_.filesystem, event);
}

void PlacementKeeper::attend(bool forced) {
  forced |= standing_.has_fallen(*this);
  // At a shutdown, a `nofail` mount may go before this service is stopped.
  if (standing_.standing() && (gates_.going_down() || Lock::is_taken(pool_.filesystem.uuid, Lock::Purpose::waiting))) {
    standing_.lift(*this);
    retry_at_ = uptime();
    return;
  }
  const bool changed = has_changed(forced);
  if (changed) look();
  if (pool_.managed && !plan_.steps.empty()) advance();
  if ((changed || (pool_.config.standing_fence && !standing_.standing())) && !dry_run_ && survey_)
    tend_standing_fence();
}

void PlacementKeeper::look() {
  pool_ = refreshed(pool_);
  others_at_work_ = !standing_.standing() && Lock::is_taken(pool_.filesystem.uuid, Lock::Purpose::acting);
  if (!survey_) {
    // So that a disk that is stalled already, and holds up the survey, is found.
    board_.post_glance(take_glance(pool_));
    observe(take_survey(pool_, store_, OnStall::read_trees));
  }
  if (!others_at_work_ && !dry_run_ && !standing_.standing()) recover();
  observe(take_survey(pool_, store_, OnStall::read_trees));
  if (pool_.managed && !dry_run_) set_hints();
  if (pool_.managed && !others_at_work_) name_rival();
  reserve_parked_ =
      !dry_run_ && !others_at_work_ && !survey_->conditions.read_only && has_parked_reserve(Btrfs(pool_.filesystem));
  plan_ = converger_.plan(*survey_, reserve_parked_);
  if ((plan_.steps.empty() || !pool_.managed) && release_reserve()) return look();
  schedule_retry();
  if (others_at_work_) {
    plan_.state = PlacementState::moving;
    plan_.reason = "another tierd is at work";
    plan_.steps.clear();
  }
  if (plan_.steps.empty() || !pool_.managed) publish(plan_);
}

bool PlacementKeeper::release_reserve() {
  if (!std::exchange(reserve_parked_, false)) return false;
  drop_parked_reserve(pool_.filesystem, *this);
  return true;
}

// For what ends without any sign in sysfs.
void PlacementKeeper::schedule_retry() {
  retry_at_ = converger_.next_retry();
  const auto no_later_than = [&](Seconds delay) {
    retry_at_ = std::min(retry_at_.value_or(uptime() + delay), uptime() + delay);
  };
  for (const auto& wall : {survey_->paused_until, survey_->errors_old_from}) {
    if (wall) no_later_than(*wall - wall_time());
  }
  if (!survey_->conditions.degradation.stalled.empty()) no_later_than(kRetryAfterStall);
  if (!survey_->facts_are_known()) no_later_than(kRetryDatabase);
}

// Also after a remount or a restart, which is how a vanished disk comes back.
void PlacementKeeper::announce_degradation(Survey& survey) {
  const Degradation& found = survey.conditions.degradation;
  if (!survey.facts_are_known()) return;
  const bool was_degraded = degraded_.value_or(survey.facts.contains(kDegradedKey));
  const bool is_news = found.any() ? degraded_ != true : was_degraded;
  degraded_ = found.any();
  if (!is_news) return;
  survey.to_remember[kDegradedKey] = found.any() ? "yes" : "";
  report(found.any() ? Event{"health", "degraded", found.text() + ". " + found.remedy(pool_.filesystem.path()),
                             Severity::warning}
                     : Event{"health", "all-clear", "the filesystem is no longer degraded"});
}

void PlacementKeeper::name_rival() {
  const bool balancing = survey_->conditions.exclusive_operation == "balance";
  if (std::exchange(rival_named_, balancing) || !balancing) return;
  const std::string who = who_is_balancing(Btrfs(pool_.filesystem));
  gates_.note_rival(who);
  report({"rival", "balance", "a balance is running that may undo the placement: " + who});
}

void PlacementKeeper::tend_standing_fence() {
  const bool settled = plan_.state == PlacementState::converged || plan_.state == PlacementState::impossible ||
                       (plan_.state == PlacementState::pending && standing_.standing());
  const bool wanted = pool_.managed && pool_.config.standing_fence && pool_.config.placement == Placement::automatic &&
                      settled && !survey_->trusts_hints() && !survey_->paused_until && !gates_.going_down();
  if (!wanted && !standing_.standing()) return;
  // No size can change during another exclusive operation.
  if (!survey_->layout || !survey_->conditions.exclusive_operation.empty() ||
      Lock::is_taken(survey_->uuid(), Lock::Purpose::waiting))
    return;
  const auto before = standing_.fences();
  standing_.set(wanted ? standing_fences(*survey_->layout, survey_->floor) : std::vector<Fence>{}, *survey_, *this);
  if (standing_.fences() != before) look();
}

bool PlacementKeeper::has_changed(bool forced) {
  const std::string& uuid = pool_.filesystem.uuid;
  const std::string signature = activity_signature(Sysfs(uuid));
  const bool active = std::exchange(signature_, signature) != signature;
  if (forced || (retry_at_ && uptime() >= *retry_at_) || was_forced_read_only()) return true;
  if (others_at_work_ && !Lock::is_taken(uuid, Lock::Purpose::acting)) return true;
  return active && (!survey_ || fingerprint_of(pool_.filesystem) != survey_->fingerprint);
}

// The kernel tells nobody when it does that.
bool PlacementKeeper::was_forced_read_only() {
  if (uptime() < next_mount_check_ || !pool_.filesystem.writable()) return false;
  next_mount_check_ = uptime() + kMountCheckInterval;
  return !refreshed(pool_).filesystem.writable();
}

// Also on filesystems that are only observed: `tierd apply` may have died there.
void PlacementKeeper::recover() {
  if (!find_leftover(pool_.filesystem, store_)) return;
  const auto acting = Lock::try_take(pool_.filesystem.uuid, Lock::Purpose::acting);
  others_at_work_ = !acting;
  if (acting) undo_leftover(pool_.filesystem, store_, *this, 1);
}

// At once, unlike moves: hints cost nothing, and keep new chunks from straying meanwhile.
void PlacementKeeper::set_hints() {
  if (!survey_->has_hints() || others_at_work_ || converger_.plan(*survey_).hints.empty()) return;
  const auto acting = Lock::try_take(pool_.filesystem.uuid, Lock::Purpose::acting);
  others_at_work_ = !acting;
  if (!acting) return;
  Survey survey = *survey_;
  converger_.set_hints(survey, *this);
  observe(std::move(survey));
}

void PlacementKeeper::observe(Survey survey) {
  // Reads are steered by the chunk map, which is the same as before the stall.
  if (!survey.layout && survey_ && !survey.conditions.degradation.stalled.empty()) survey.layout = survey_->layout;
  announce_degradation(survey);
  if (pool_.managed && survey.facts_are_known() && !std::exchange(kernel_noticed_, true)) {
    KernelNews news = notice_kernel(survey);
    if (news.alert) report(*news.alert);
    survey.to_remember.merge(news.to_remember);
  }
  gates_.observe(survey);
  for (const Event& event : announcer_.new_warnings(survey.warnings)) {
    if (pool_.managed) report(event);
  }
  remember(survey.to_remember);
  report_ = pool_report(survey, {});
  survey_ = std::make_shared<const Survey>(std::move(survey));
}

void PlacementKeeper::remember(Facts facts) {
  if (!pool_.managed)
    std::erase_if(facts, [](const auto& entry) {
      return !entry.first.starts_with(kErrorsKeyPrefix) && entry.first != kDegradedKey;
    });
  if (facts.empty()) return;
  recorder_.write(
      [uuid = pool_.filesystem.uuid, facts = std::move(facts)](const Store& store) { store.remember(uuid, facts); });
}

void PlacementKeeper::publish(const Plan& plan, bool undo_blocked) {
  gates_.note_plan(plan);
  remember(gates_.take_facts());
  if (pool_.managed) {
    for (const Event& event : announcer_.new_advice(plan)) report(event);
  }
  if (const auto event = pool_.managed || undo_blocked ? announcer_.new_state(plan) : std::nullopt) report(*event);
  if (!survey_) return;
  add_plan(report_, plan);
  report_.update(
      {{"interrupted_move", undo_blocked}, {"standing_fence", standing_.standing()}, {"moved_bytes", moved_}});
  board_.post(report_, survey_);
}

void PlacementKeeper::publish_wait(Plan plan, const Wait& wait) {
  plan.reason += "; " + wait.reason;
  plan.waiting_for = wait.code;
  if (wait.brief) plan.state = PlacementState::moving;
  publish(plan);
}

void PlacementKeeper::advance() {
  const std::string& uuid = pool_.filesystem.uuid;
  const Step& first = plan_.steps.front();
  if (dry_run_)
    return publish_wait(
        plan_, {"dry-run",
                "dry run: would first " + std::string(first.action == Action::move ? "move " : "") + describe(first)});
  if (const auto wait = gates_.reason_to_wait(*survey_, plan_)) return publish_wait(plan_, *wait);
  if (Lock::is_taken(uuid, Lock::Purpose::waiting)) return;
  standing_.lift(*this);
  const auto acting = Lock::try_take(uuid, Lock::Purpose::acting);
  if (!acting) return;
  holds_up_shutdown_ = true;
  undo_leftover(pool_.filesystem, store_, *this, 1);
  announcer_.forget_state();
  Convergence result = converger_.run(pool_, *acting, *this);
  observe(std::move(result.survey));
  plan_ = std::move(result.plan);
  reserve_parked_ = result.reserve_parked;
  schedule_retry();
  publish(plan_);
}

Supervisor::Verdict PlacementKeeper::consider(const Survey& survey, const Plan& plan) {
  observe(survey);
  const Seconds began = uptime();
  for (bool waited = false;; waited = true) {
    if (stopping() || Lock::is_taken(survey.uuid(), Lock::Purpose::waiting)) return Verdict::leave;
    const auto wait = gates_.reason_to_wait(survey, plan);
    if (!wait && waited) return Verdict::plan_again;
    if (!wait) break;
    if (!wait->brief || uptime() - began > kLongestRestInRun) return Verdict::rest;
    publish_wait(plan, *wait);
    sleep_for(tunables::kWatchInterval);
  }
  Plan moving = plan;
  moving.state = PlacementState::moving;
  publish(moving);
  gates_.step_begins();
  return Verdict::go;
}

void PlacementKeeper::step_ended(const Step& step, Seconds duration) { gates_.step_ended(step, duration); }

}  // namespace tierd
