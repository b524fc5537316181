#include "service/placement_keeper.hpp"

#include <fmt/core.h>

#include "base/clock.hpp"
#include "kernel/other_jobs.hpp"
#include "kernel/sysfs.hpp"
#include "service/kernel_memory.hpp"
#include "service/report.hpp"
#include "service/undo.hpp"

namespace tierd {
namespace {

constexpr Seconds kRetryAfterError = kMinute;
constexpr Seconds kRetryBlockedUndo = 2;
constexpr Seconds kMountCheckInterval = 10;
// A reserve keeps the mount busy, so it is not held through a longer rest.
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
      announcer_(dry_run) {}

void PlacementKeeper::do_round(bool forced) {
  try {
    attend(forced);
  } catch (const std::exception& error) {
    note_failure(error);
  }
  moving_ = false;
  gates_.leave();
}

void PlacementKeeper::retire() try {
  if (standing_.standing()) standing_.set({}, *survey_, store_, *this);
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
  if (standing_.standing() && Lock::is_taken(pool_.filesystem.uuid, Lock::Purpose::waiting)) {
    standing_.set({}, *survey_, store_, *this);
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
    observe(take_survey(pool_, store_));
  }
  if (!others_at_work_ && !dry_run_ && !standing_.standing()) recover();
  observe(take_survey(pool_, store_));
  if (pool_.managed && !dry_run_) set_hints();
  if (pool_.managed && !others_at_work_) name_rival();
  plan_ = converger_.plan(*survey_);
  retry_at_ = converger_.next_retry();
  if (const auto until = survey_->paused_until) retry_at_ = uptime() + *until - wall_time();
  if (others_at_work_) {
    plan_.state = PlacementState::moving;
    plan_.reason = "another tierd is at work";
    plan_.steps.clear();
  }
  if (plan_.steps.empty() || !pool_.managed) publish(plan_);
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
                      settled && !survey_->trusts_hints() && !survey_->paused_until;
  if (!wanted && !standing_.standing()) return;
  // No size can change during another exclusive operation.
  if (!survey_->layout || !survey_->conditions.exclusive_operation.empty() ||
      Lock::is_taken(survey_->uuid(), Lock::Purpose::waiting))
    return;
  const auto before = standing_.fences();
  standing_.set(wanted ? standing_fences(*survey_->layout, survey_->floor()) : std::vector<Fence>{}, *survey_, store_,
                *this);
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
  if (pool_.managed && !std::exchange(kernel_noticed_, true)) {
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
  if (!pool_.managed || facts.empty()) return;
  recorder_.write(
      [uuid = pool_.filesystem.uuid, facts = std::move(facts)](const Store& store) { store.remember(uuid, facts); });
}

void PlacementKeeper::publish(const Plan& plan, bool undo_blocked, const std::vector<Fence>& fences) {
  if (plan.state == PlacementState::converged) gates_.note_converged();
  remember(gates_.take_facts());
  if (pool_.managed) {
    for (const Event& event : announcer_.new_advice(plan)) report(event);
  }
  if (const auto event = pool_.managed || undo_blocked ? announcer_.new_state(plan) : std::nullopt) report(*event);
  if (!survey_) return;
  add_plan(report_, plan);
  report_.update({{"interrupted_move", undo_blocked},
                  {"fences", fences_report(standing_.standing() ? standing_.fences() : fences)},
                  {"standing_fence", standing_.standing()},
                  {"moved_bytes", moved_}});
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
  standing_.set({}, *survey_, store_, *this);
  const auto acting = Lock::try_take(uuid, Lock::Purpose::acting);
  if (!acting) return;
  moving_ = true;
  undo_leftover(pool_.filesystem, store_, *this, 1);
  announcer_.forget_state();
  Convergence result = converger_.run(pool_, *acting, *this);
  observe(std::move(result.survey));
  plan_ = std::move(result.plan);
  retry_at_ = converger_.next_retry();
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
    if (!wait->brief || uptime() - began > kLongestRestInRun) return Verdict::leave;
    publish_wait(plan, *wait);
    sleep_for(tunables::kWatchInterval);
  }
  Plan moving = plan;
  moving.state = PlacementState::moving;
  publish(moving, false, plan.steps.front().fences);
  gates_.step_begins();
  return Verdict::go;
}

void PlacementKeeper::step_ended(const Step& step, Seconds duration) { gates_.step_ended(step, duration); }

}  // namespace tierd
