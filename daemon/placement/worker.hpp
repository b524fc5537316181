// The daemon's thread for one filesystem. It does all that may wait on that filesystem's disks.
#pragma once

#include <atomic>
#include <condition_variable>
#include <thread>

#include "placement/controller.hpp"
#include "placement/kernel_access.hpp"

namespace tierd {

class PlacementWorker {
 public:
  PlacementWorker(Pool pool, const Paths& paths, EventSink& sink, bool dry_run);
  ~PlacementWorker();

  // None of these waits on a disk.
  void update(const Pool& pool);
  void tick();
  void request_survey(bool for_a_command = false);
  void interrupt() { interrupted_ = true; }  // what it is doing now
  void set_going_down(bool going_down) { controller_.set_going_down(going_down); }
  bool holds_up_shutdown() const { return controller_.holds_up_shutdown(); }
  // For a command that is to read it from the database.
  void save_heat();
  bool is_saving_heat() const { return saves_heat_; }
  void ask_to_stop();
  bool stopped() const { return stopped_; }
  const PlacementSnapshot& snapshot() const { return snapshot_; }

  // Waits for the thread. False if it had to leave something undone.
  bool finish();

 private:
  void join();
  void work();

  Store store_;
  Surveyor surveyor_;
  std::shared_ptr<const PoolAccess> access_;
  Clock clock_;
  PlacementSnapshot snapshot_;
  PlacementController controller_;

  std::mutex mutex_;
  std::condition_variable woken_;
  Pool wanted_;
  bool due_ = true;
  bool forced_ = true;
  bool asked_ = false;
  std::atomic<bool> saves_heat_ = false;
  std::atomic<bool> quitting_ = false;
  std::atomic<bool> interrupted_ = false;
  std::atomic<bool> stopped_ = false;
  std::thread thread_;
};

}  // namespace tierd
