// The daemon's thread for one filesystem. It does all that may wait on that filesystem's disks.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <set>
#include <thread>

#include "service/converger.hpp"
#include "service/recorder.hpp"

namespace tierd {

struct PlacementView {
  std::shared_ptr<const Survey> survey;  // empty until the first one is taken
  Plan plan;
  bool undo_blocked = false;
};

class PlacementWorker : private Supervisor {
 public:
  PlacementWorker(Pool pool, const Paths& paths, Recorder& recorder, bool dry_run);
  ~PlacementWorker() override;

  // None of these waits on a disk.
  void update(const Pool& pool);
  void tick();
  void look_again();
  void ask_to_stop();
  bool stopped() const { return stopped_; }
  PlacementView view() const;
  std::shared_ptr<const Survey> survey() const;

  // Waits for the thread. False if it had to leave something undone.
  bool finish();

 private:
  bool stopping() override { return quitting_ || interrupted_; }
  void report(const Event& event) override { recorder_.report(pool_.filesystem, event); }
  Verdict consider(const Survey& survey, const Plan& plan) override;
  void step_ended(const Step& step, Seconds duration) override;

  void work();
  void attend(bool forced);
  bool has_changed(bool forced);
  void recover();
  void set_hints();
  void observe(Survey survey);
  void publish(Plan plan, bool undo_blocked = false);
  void advance();
  std::optional<Wait> wait_reason();

  Recorder& recorder_;
  const bool dry_run_;
  const Store store_;

  // The thread's own.
  Pool pool_;
  Converger converger_;
  std::shared_ptr<const Survey> survey_;
  Plan plan_;
  Circumstances circumstances_;
  std::string signature_;
  std::string members_;
  std::string announced_;
  std::set<std::string> warned_;
  std::optional<Seconds> retry_at_;
  bool others_at_work_ = false;
  bool kernel_noticed_ = false;

  mutable std::mutex mutex_;
  std::condition_variable woken_;
  Pool wanted_;
  PlacementView view_;
  bool due_ = true;
  bool forced_ = true;
  std::atomic<bool> quitting_ = false;
  std::atomic<bool> interrupted_ = false;
  std::atomic<bool> stopped_ = false;
  std::thread thread_;
};

}  // namespace tierd
