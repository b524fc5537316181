// What the daemon does for one filesystem's placement in each round: it looks, recovers, moves and publishes.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "policies/announcer.hpp"
#include "service/converger.hpp"
#include "service/gates.hpp"
#include "service/placement_board.hpp"
#include "service/recorder.hpp"
#include "service/standing_fence.hpp"

namespace tierd {

class PlacementKeeper : private Supervisor {
 public:
  // A round gives up its move once `called_off` says so.
  PlacementKeeper(Pool pool, const Paths& paths, Recorder& recorder, bool dry_run, PlacementBoard& board,
                  std::function<bool()> called_off);

  void adopt(const Pool& pool) { pool_ = pool; }
  // Unless it is forced, it looks only at a pool that has changed. A failure goes to the board.
  void do_round(bool forced);
  // Lifts the standing fence, and releases any reserve.
  void retire();

  // Only these may be called from another thread.
  void set_going_down(bool going_down) { gates_.set_going_down(going_down); }
  bool holds_up_shutdown() const { return holds_up_shutdown_; }  // by a move or a standing fence

 private:
  bool stopping() override;
  void report(const Event& event) override;
  // The main thread tells of it, since this one may be waiting on a disk.
  void fence_news(const Event& /*event*/) override {}
  Verdict consider(const Survey& survey, const Plan& plan) override;
  void step_goes_on() override { gates_.step_goes_on(); }
  void step_ended(const Step& step, Seconds duration) override;

  void attend(bool forced);
  bool has_changed(bool forced);
  bool was_forced_read_only();
  void recover();
  void set_hints();
  void observe(Survey survey);
  void look();
  bool release_reserve();  // false if none was parked
  void schedule_retry();
  void announce_degradation(Survey& survey);
  void name_rival();
  void publish(const Plan& plan, bool undo_blocked = false);
  void publish_wait(Plan plan, const Wait& wait);
  void advance();
  void tend_standing_fence();
  void note_failure(const std::exception& error);
  void remember(Facts facts);

  Recorder& recorder_;
  const bool dry_run_;
  const Store store_;
  PlacementBoard& board_;
  const std::function<bool()> called_off_;

  Pool pool_;
  Converger converger_;
  Announcer announcer_;
  std::shared_ptr<const Survey> survey_;
  Json report_;
  Plan plan_;
  Gates gates_;
  StandingFence standing_;
  Bytes moved_ = 0;
  bool rival_named_ = false;
  std::string signature_;
  std::optional<Seconds> retry_at_;
  Seconds next_mount_check_ = 0;
  bool others_at_work_ = false;
  bool reserve_parked_ = false;
  std::optional<bool> degraded_;
  bool kernel_noticed_ = false;
  std::atomic<bool> holds_up_shutdown_ = false;
};

}  // namespace tierd
