// The workers of every mounted filesystem. Only the main thread uses it, and nothing here waits on a disk.
#pragma once

#include <map>
#include <set>

#include "base/json.hpp"
#include "notify/recorder.hpp"
#include "placement/worker.hpp"
#include "reads/read_worker.hpp"

namespace tierd {

class PoolRegistry {
 public:
  PoolRegistry(const Paths& paths, Recorder& recorder, bool dry_run)
      : paths_(paths), recorder_(recorder), dry_run_(dry_run) {}

  // Starts, updates and retires workers to match what is mounted.
  void adopt(const Pools& found);
  // Returns the time until the next one is due.
  Seconds tick(Seconds interval, bool going_down);
  void request_surveys(const std::vector<std::string>& uuids, bool from_root);
  void note_reload();
  void note_hotplug(const std::set<std::string>& block_devices);

  bool all_surveyed() const;
  bool hold_up_shutdown() const;
  // Whether the metrics should be written at once.
  bool take_urgent_news() { return std::exchange(urgent_news_, false); }
  bool would_wake_a_disk(const std::string& path) const;
  Status status() const;
  // To a request of root's about one filesystem.
  Json answer(const Json& request, Seconds interval);

  // Waits for every worker. False if a device is still shrunk.
  bool finish();

 private:
  struct Entry {
    Pool pool;
    std::unique_ptr<PlacementWorker> placement;
    std::unique_ptr<ReadWorker> reads;
    bool fence_alarmed = false;
    bool alerts_recalled = false;
  };
  std::optional<PoolStatus> status_of(const Entry& entry) const;
  void watch_alerts(Entry& entry, const Survey& survey);
  void watch_fence(Entry& entry);
  void put_reads_back(const Entry& entry);

  const Paths& paths_;
  Recorder& recorder_;
  const bool dry_run_;
  std::map<std::string, Entry> pools_;
  std::vector<std::unique_ptr<PlacementWorker>> retired_;
  std::vector<AbsentPool> absent_;
  bool urgent_news_ = false;
};

}  // namespace tierd
