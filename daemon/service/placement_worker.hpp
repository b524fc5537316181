// The daemon's thread for one filesystem. It does all that may wait on that filesystem's disks.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <thread>

#include "policies/announcer.hpp"
#include "service/converger.hpp"
#include "service/gates.hpp"
#include "service/placement_board.hpp"
#include "service/recorder.hpp"
#include "service/standing_fence.hpp"

namespace tierd {

class PlacementWorker : private Supervisor {
 public:
  PlacementWorker(Pool pool, const Paths& paths, Recorder& recorder, bool dry_run);
  ~PlacementWorker() override;

  // None of these waits on a disk.
  void update(const Pool& pool);
  void tick();
  void look_again();
  void set_going_down(bool going_down) { gates_.set_going_down(going_down); }
  bool moving() const { return moving_; }
  void ask_to_stop();
  bool stopped() const { return stopped_; }
  const PlacementBoard& board() const { return board_; }

  // Waits for the thread. False if it had to leave something undone.
  bool finish();

 private:
  bool stopping() override;
  void report(const Event& event) override;
  Verdict consider(const Survey& survey, const Plan& plan) override;
  void step_goes_on() override { gates_.step_goes_on(); }
  void step_ended(const Step& step, Seconds duration) override;

  void join();
  void work();
  void attend(bool forced);
  bool has_changed(bool forced);
  bool was_forced_read_only();
  void recover();
  void set_hints();
  void observe(Survey survey);
  void look();
  void name_rival();
  void publish(const Plan& plan, bool undo_blocked = false, const std::vector<Fence>& fences = {});
  void publish_wait(Plan plan, const Wait& wait);
  void advance();
  void tend_standing_fence();
  void note_failure(const std::exception& error);
  void remember(Facts facts);

  Recorder& recorder_;
  const bool dry_run_;
  const Store store_;

  // The thread's own.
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
  bool kernel_noticed_ = false;

  PlacementBoard board_;
  std::mutex mutex_;
  std::condition_variable woken_;
  Pool wanted_;
  bool due_ = true;
  bool forced_ = true;
  std::atomic<bool> quitting_ = false;
  std::atomic<bool> interrupted_ = false;
  std::atomic<bool> moving_ = false;
  std::atomic<bool> stopped_ = false;
  std::thread thread_;
};

}  // namespace tierd
