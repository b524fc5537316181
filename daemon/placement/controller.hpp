// The daemon's state machine for one filesystem's placement: it surveys, recovers, moves and publishes.
#pragma once

#include <atomic>
#include <functional>

#include "placement/converger.hpp"
#include "placement/pacer.hpp"
#include "placement/snapshot.hpp"
#include "policies/advice/announcer.hpp"
#include "pool/event_sink.hpp"

namespace tierd {

class PlacementController : private Supervisor {
 public:
  // A new survey may lead from any state to any but `starting` and `moving`.
  enum class State {
    starting,
    idle,      // there is no step to take
    waiting,   // there is one, but pacing or a dry run holds it back
    moving,    // only ever within run_once()
    yielding,  // another tierd is at work here
    failed,    // until the retry
  };

  struct Surroundings {
    const PoolAccess& access;
    const MemoryWriter& store;
    Clock& clock;
    EventSink& sink;
    PlacementSnapshot& snapshot;
    std::function<bool()> called_off;  // a move is given up once this says so
  };

  PlacementController(Pool pool, bool dry_run, const Surroundings& surroundings);

  void adopt(const Pool& pool) { pool_ = pool; }
  // Unless it is forced, it surveys only a pool that has changed. A failure goes into the snapshot.
  void run_once(bool forced);
  // Only then is a pool opened that the config does not list.
  void note_question() { asked_ = true; }
  // Lifts the standing fence, and releases the plugs and any reserve.
  void retire();
  State state() const { return state_; }
  bool stopping() override;

  // Only these may be called from another thread.
  void set_going_down(bool going_down) { pacer_.set_going_down(going_down); }
  bool holds_up_shutdown() const { return state_ == State::moving || fence_is_standing_; }

 private:
  void report(const Event& event) override { sink_.report(pool_.filesystem, event, ""); }
  // The main thread tells of it, since this one may be waiting on a disk.
  void fence_news(const Event& /*event*/) override {}
  Verdict consider(const Survey& survey, const Plan& plan) override;
  void step_goes_on() override;
  void step_ended(const Step& step, const Judgement& judgement, Seconds duration) override;

  // Each of these returns the next state.
  State resurvey();
  State try_to_move();
  State settle_on(Plan plan);
  State fail(const std::string& error, bool undo_blocked);

  void advance(bool forced);
  bool needs_survey(bool forced);
  bool was_forced_read_only();
  // Each is false if another tierd holds the lock.
  bool recover();
  bool set_hints();
  void name_rival();
  bool release_parked_reserve();
  bool give_space_back();  // true if there was any
  bool release_plugs(const std::string& why);
  void restore_plugs();
  void update_standing_fence();
  void schedule_retry();

  void observe(Survey survey);
  void save(const PoolMemory& before, const PoolMemory& after);
  void publish(const Plan& plan, std::optional<WaitCode> waiting_for = std::nullopt, bool undo_blocked = false);
  void publish_wait(Plan plan, const Wait& wait);
  bool is_locked(Lock::Purpose purpose) { return access_.locks.is_locked(pool_.filesystem, purpose); }
  bool has_standing_fence() { return !access_.standing.fences().empty(); }

  const PoolAccess& access_;
  const MemoryWriter& store_;
  Clock& clock_;
  EventSink& sink_;
  PlacementSnapshot& snapshot_;
  const std::function<bool()> called_off_;
  const bool dry_run_;

  std::atomic<State> state_ = State::starting;
  std::atomic<bool> fence_is_standing_ = false;
  Pool pool_;
  Converger converger_;
  Pacer pacer_;
  Announcer announcer_;
  Progress progress_;
  std::shared_ptr<const Survey> survey_;
  PoolStatus status_;
  Plan plan_;
  Bytes moved_ = 0;
  std::string signature_;
  std::string unopened_fingerprint_;
  std::string last_release_error_;
  bool asked_ = false;
  bool was_managed_ = false;
  bool moves_a_chunk_ = false;
  std::optional<Seconds> retry_at_;
  std::optional<Seconds> waiting_until_;
  Seconds next_mount_check_ = 0;
  std::optional<RepeatMoves> saved_budget_;  // none until it has been read
  std::string last_save_error_;
  bool rival_named_ = false;
  bool kernel_noticed_ = false;
  bool reserve_parked_ = false;
  bool fence_fits_survey_ = false;  // any survey may be the only one to see a resize, even that right after raising
};

}  // namespace tierd
