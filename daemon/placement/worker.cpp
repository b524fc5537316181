#include "placement/worker.hpp"

namespace tierd {

PlacementWorker::PlacementWorker(Pool pool, const Paths& paths, EventSink& sink, bool dry_run)
    : store_(paths.state_dir),
      surveyor_(store_, dry_run ? FileMode::dry_daemon : FileMode::daemon, [this] { return controller_.stopping(); }),
      access_(kernel_access(paths, surveyor_)),
      controller_(pool, dry_run,
                  {*access_, store_, clock_, sink, snapshot_, [this] { return quitting_ || interrupted_; }}),
      wanted_(std::move(pool)),
      thread_([this] { work(); }) {}

PlacementWorker::~PlacementWorker() { join(); }

void PlacementWorker::join() {
  ask_to_stop();
  if (thread_.joinable()) thread_.join();
}

bool PlacementWorker::finish() {
  join();
  const auto last = snapshot_.status(uptime());
  return !last || !last->interrupted_move;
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

void PlacementWorker::request_survey(bool for_a_command) {
  const std::lock_guard lock(mutex_);
  asked_ |= for_a_command;
  snapshot_.survey_wanted();
  due_ = forced_ = true;
  woken_.notify_one();
}

void PlacementWorker::save_heat() {
  saves_heat_ = true;
  tick();
}

void PlacementWorker::ask_to_stop() {
  quitting_ = true;
  tick();
}

void PlacementWorker::work() {
  while (!quitting_) {
    std::unique_lock lock(mutex_);
    woken_.wait(lock, [this] { return due_; });
    const bool forced = std::exchange(forced_, false);
    if (forced) controller_.adopt(wanted_);
    if (std::exchange(asked_, false)) controller_.note_question();
    snapshot_.survey_begins();
    due_ = interrupted_ = false;
    lock.unlock();
    if (saves_heat_ && surveyor_.files.hot) surveyor_.files.hot->save_now();
    saves_heat_ = false;
    if (!quitting_) controller_.run_once(forced);
  }
  controller_.retire();
  surveyor_.files.hot.reset();
  stopped_ = true;
}

}  // namespace tierd
