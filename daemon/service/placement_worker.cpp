#include "service/placement_worker.hpp"

#include <fmt/core.h>

#include "base/clock.hpp"
#include "kernel/sysfs.hpp"
#include "service/kernel_memory.hpp"
#include "service/undo.hpp"

namespace tierd {
namespace {

constexpr Seconds kRetryAfterError = kMinute;
constexpr Seconds kRetryBlockedUndo = 2;

// Read from sysfs alone, so that an idle pool is never even opened.
std::string activity_signature(const Sysfs& sysfs) {
  return fmt::format("{} {} {} {}", sysfs.generation().value_or(0), sysfs.exclusive_operation(),
                     sysfs.allocated(Kind::data), sysfs.allocated(Kind::metadata));
}

}  // namespace

PlacementWorker::PlacementWorker(Pool pool, const Paths& paths, Recorder& recorder, bool dry_run)
    : recorder_(recorder),
      dry_run_(dry_run),
      store_(paths.state_dir),
      pool_(std::move(pool)),
      converger_(paths),
      wanted_(pool_),
      thread_([this] { work(); }) {}

PlacementWorker::~PlacementWorker() { finish(); }

bool PlacementWorker::finish() {
  ask_to_stop();
  if (thread_.joinable()) thread_.join();
  return !view().undo_blocked;
}

void PlacementWorker::update(const Pool& pool) {
  const std::lock_guard lock(mutex_);
  if (pool == wanted_) return;
  // Mounts of other subvolumes come and go all the time, and are no reason to give up a move.
  if (pool.config != wanted_.config || pool.managed != wanted_.managed) interrupted_ = true;
  wanted_ = pool;
  due_ = forced_ = true;
  woken_.notify_one();
}

void PlacementWorker::tick() {
  const std::lock_guard lock(mutex_);
  due_ = true;
  woken_.notify_one();
}

void PlacementWorker::look_again() {
  const std::lock_guard lock(mutex_);
  due_ = forced_ = true;
  woken_.notify_one();
}

void PlacementWorker::ask_to_stop() {
  quitting_ = true;
  tick();
}

PlacementView PlacementWorker::view() const {
  const std::lock_guard lock(mutex_);
  return view_;
}

std::shared_ptr<const Survey> PlacementWorker::survey() const {
  const std::lock_guard lock(mutex_);
  return view_.survey;
}

void PlacementWorker::work() {
  while (!quitting_) {
    std::unique_lock lock(mutex_);
    woken_.wait(lock, [this] { return due_; });
    const bool forced = std::exchange(forced_, false);
    if (forced) pool_ = wanted_;
    due_ = interrupted_ = false;
    lock.unlock();
    try {
      if (!quitting_) attend(forced);
    } catch (const std::exception& error) {
      // An unmount in the middle of a look is no news.
      if (Sysfs(pool_.filesystem.uuid).instance() != pool_.filesystem.instance) continue;
      plan_ = {.state = PlacementState::blocked,
               .reason = error.what(),
               .misplaced_metadata = plan_.misplaced_metadata,
               .misplaced_data = plan_.misplaced_data};
      const bool undo_blocked = dynamic_cast<const UndoBlocked*>(&error) != nullptr;
      retry_at_ = uptime() + (undo_blocked ? kRetryBlockedUndo : kRetryAfterError);
      publish(plan_, undo_blocked);
    }
  }
  stopped_ = true;
}

void PlacementWorker::attend(bool forced) {
  if (has_changed(forced)) {
    pool_ = refreshed(pool_);
    others_at_work_ = Lock::is_taken(pool_.filesystem.uuid, Lock::Purpose::acting);
    if (!survey_) observe(take_survey(pool_, store_));
    if (!others_at_work_ && !dry_run_) recover();
    observe(take_survey(pool_, store_));
    if (pool_.managed && !dry_run_) set_hints();
    plan_ = converger_.plan(*survey_);
    retry_at_ = converger_.next_retry();
    if (others_at_work_) {
      plan_.state = PlacementState::moving;
      plan_.reason = "another tierd is at work";
      plan_.steps.clear();
    }
    if (plan_.steps.empty() || !pool_.managed) publish(plan_);
  }
  if (pool_.managed && !plan_.steps.empty()) advance();
}

bool PlacementWorker::has_changed(bool forced) {
  const std::string& uuid = pool_.filesystem.uuid;
  const std::string signature = activity_signature(Sysfs(uuid));
  const bool active = std::exchange(signature_, signature) != signature;
  if (forced || (retry_at_ && uptime() >= *retry_at_)) return true;
  if (others_at_work_ && !Lock::is_taken(uuid, Lock::Purpose::acting)) return true;
  return active && (!survey_ || fingerprint_of(pool_.filesystem) != survey_->fingerprint);
}

// Also on filesystems that are only observed: `tierd apply` may have died there.
void PlacementWorker::recover() {
  if (!find_leftover(pool_.filesystem, store_)) return;
  const auto acting = Lock::try_take(pool_.filesystem.uuid, Lock::Purpose::acting);
  others_at_work_ = !acting;
  if (acting) undo_leftover(pool_.filesystem, store_, *this, 1);
}

// At once, unlike moves: hints cost nothing, and keep new chunks from straying meanwhile.
void PlacementWorker::set_hints() {
  if (!survey_->has_hints() || others_at_work_ || converger_.plan(*survey_).hints.empty()) return;
  const auto acting = Lock::try_take(pool_.filesystem.uuid, Lock::Purpose::acting);
  others_at_work_ = !acting;
  if (!acting) return;
  Survey survey = *survey_;
  converger_.set_hints(survey, *this);
  observe(std::move(survey));
}

void PlacementWorker::observe(Survey survey) {
  if (pool_.managed && !std::exchange(kernel_noticed_, true)) {
    KernelNews news = notice_kernel(survey);
    if (news.alert) report(*news.alert);
    survey.to_remember.merge(news.to_remember);
  }
  const std::string members = join(survey.members, ";", [](const Member& m) { return m.uuid + m.path; });
  if (std::exchange(members_, members) != members) circumstances_.last_change = uptime();
  for (const std::string& warning : survey.warnings) {
    if (pool_.managed && !warned_.contains(warning)) report({"config", "mismatch", warning, Severity::warning});
  }
  warned_ = {survey.warnings.begin(), survey.warnings.end()};
  if (pool_.managed && !survey.to_remember.empty()) {
    recorder_.write(
        [uuid = survey.uuid(), facts = survey.to_remember](const Store& store) { store.remember(uuid, facts); });
  }
  survey_ = std::make_shared<const Survey>(std::move(survey));
}

void PlacementWorker::publish(Plan plan, bool undo_blocked) {
  const bool trouble = plan.state == PlacementState::blocked || plan.state == PlacementState::impossible;
  const std::string news = name(plan.state) + (trouble || dry_run_ ? plan.reason : "");
  const bool worth_a_line = (pool_.managed || undo_blocked) && plan.state != PlacementState::moving;
  if (worth_a_line && std::exchange(announced_, news) != news) {
    report({"placement",
            name(plan.state),
            "placement is " + name(plan.state) + ": " + plan.reason + (plan.remedy.empty() ? "" : ". " + plan.remedy),
            trouble ? Severity::warning : Severity::info,
            std::nullopt,
            {{"misplaced_metadata_bytes", real(plan.misplaced_metadata)},
             {"misplaced_data_bytes", real(plan.misplaced_data)}}});
  }
  const std::lock_guard lock(mutex_);
  view_ = {survey_, std::move(plan), undo_blocked};
}

void PlacementWorker::advance() {
  const std::string& uuid = pool_.filesystem.uuid;
  const auto wait = wait_reason();
  if (wait || dry_run_) {
    Plan waiting = plan_;
    waiting.reason += "; " + (dry_run_ ? "dry run: would first " +
                                             std::string(plan_.steps.front().action == Action::move ? "move " : "") +
                                             describe(plan_.steps.front())
                                       : wait->reason);
    return publish(std::move(waiting));
  }
  if (Lock::is_taken(uuid, Lock::Purpose::waiting)) return;
  const auto acting = Lock::try_take(uuid, Lock::Purpose::acting);
  if (!acting) return;
  undo_leftover(pool_.filesystem, store_, *this, 1);
  announced_.clear();
  Convergence result = converger_.run(pool_, *acting, *this);
  observe(std::move(result.survey));
  plan_ = std::move(result.plan);
  retry_at_ = converger_.next_retry();
  publish(plan_);
}

std::optional<Wait> PlacementWorker::wait_reason() {
  circumstances_.now = uptime();
  return reason_to_wait(pool_.config.mover, circumstances_);
}

Supervisor::Verdict PlacementWorker::consider(const Survey& survey, const Plan& plan) {
  observe(survey);
  Plan moving = plan;
  moving.state = PlacementState::moving;
  publish(std::move(moving));
  for (bool waited = false;; waited = true) {
    if (stopping() || Lock::is_taken(survey.uuid(), Lock::Purpose::waiting)) return Verdict::leave;
    const auto wait = wait_reason();
    if (!wait) return waited ? Verdict::plan_again : Verdict::go;
    if (!wait->brief) return Verdict::leave;
    sleep_for(tunables::kWatchInterval);
  }
}

void PlacementWorker::step_ended(const Step& /*step*/, Seconds duration) {
  circumstances_.last_step_end = uptime();
  circumstances_.last_step_length = duration;
}

}  // namespace tierd
