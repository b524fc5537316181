// Takes the daemon's log lines, database writes, files and hooks, each on its own thread: any may be on a stalled disk.
#pragma once

#include "base/task_thread.hpp"
#include "btrfs/mounts.hpp"
#include "notify/hooks.hpp"
#include "policies/advice/open_alerts.hpp"
#include "pool/event_sink.hpp"

namespace tierd {

class Recorder : public EventSink {
 public:
  // Without a store, as in a dry run, nothing is kept.
  explicit Recorder(std::optional<Store> store);

  void set_hooks(const std::vector<Hook>& hooks);

  void log(const std::string& message, Severity severity) override;
  void report(const Filesystem& filesystem, const Event& event, const std::string& sick_disk) override;
  void write(std::function<void(const Store&)> change) override;
  void write_file(std::function<void()> change) override;
  void write_metrics(const std::string& path, const std::string& text);

  Hooks& hooks() { return hooks_; }
  std::string metrics_failure() const;
  void forget_metrics_failure();

  void recall_alerts(const std::string& uuid, const std::set<std::string>& subjects);
  bool has_open_alerts(const std::string& uuid) const;
  void send_all_clears(const Filesystem& filesystem, const PoolStatus& status);

 private:
  // Tells of each error once.
  struct Writer {
    std::string last_error;
    TaskThread thread;
  };
  std::function<void(size_t)> loss_of(const char* what);
  void log_event(const Filesystem* filesystem, const Event& event);
  void keep(const Filesystem& filesystem, const Event& event);
  void post(Writer& writer, std::function<void()> change);

  void change_alerts(const std::string& uuid, const std::function<void(OpenAlerts&)>& change);

  mutable std::mutex mutex_;  // for the alerts and the writers' errors
  std::map<std::string, OpenAlerts> alerts_;
  std::optional<Store> store_;
  const bool to_journal_;
  TaskThread log_thread_;
  Writer database_{"", TaskThread(loss_of("database write"))};
  Writer files_{"", TaskThread(loss_of("file write"))};
  Writer metrics_{"", TaskThread(loss_of("metrics file"))};
  Hooks hooks_;
  TaskThread smart_thread_{loss_of("hook alert")};
};

}  // namespace tierd
