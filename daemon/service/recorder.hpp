// Takes the daemon's log lines, database writes and files, each on its own thread: any may be on a stalled disk.
#pragma once

#include "base/task_thread.hpp"
#include "kernel/mounts.hpp"
#include "store/store.hpp"

namespace tierd {

class Recorder {
 public:
  // Without a store, as in a dry run, nothing is kept.
  explicit Recorder(std::optional<Store> store) : store_(std::move(store)) {}

  void log(const std::string& message, Severity severity = Severity::info);
  void report(const Filesystem& filesystem, const Event& event);
  void write(std::function<void(const Store&)> change);
  void write_file(std::function<void()> change);

 private:
  // Tells of each error once.
  struct Writer {
    std::string last_error;
    TaskThread thread;
  };
  void post(Writer& writer, std::function<void()> change);

  std::optional<Store> store_;
  TaskThread log_thread_;
  Writer database_;
  Writer files_;
};

}  // namespace tierd
