// Takes the daemon's log lines, database writes, files and hooks, each on its own thread: any may be on a stalled disk.
#pragma once

#include "base/task_thread.hpp"
#include "kernel/mounts.hpp"
#include "service/hooks.hpp"
#include "store/store.hpp"

namespace tierd {

class Recorder {
 public:
  // Without a store, as in a dry run, nothing is kept.
  explicit Recorder(std::optional<Store> store);

  void set_hooks(const std::vector<Hook>& hooks);

  void log(const std::string& message, Severity severity = Severity::info);
  // Hooks get it with the SMART figures of `sick_disk`, if one is named.
  void report(const Filesystem& filesystem, const Event& event, const std::string& sick_disk = "");
  void write(std::function<void(const Store&)> change);
  void write_file(std::function<void()> change);
  void write_metrics(const std::string& path, const std::string& text);

 private:
  // Tells of each error once.
  struct Writer {
    std::string last_error;
    TaskThread thread;
  };
  void log_event(const Filesystem* filesystem, const Event& event);
  void keep(const Filesystem& filesystem, const Event& event);
  void post(Writer& writer, std::function<void()> change);

  std::optional<Store> store_;
  const bool to_journal_;
  TaskThread log_thread_;
  Writer database_;
  Writer files_;
  Writer metrics_;
  Hooks hooks_;
  TaskThread smart_thread_;
};

}  // namespace tierd
