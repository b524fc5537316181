// Takes the daemon's log lines and database writes, each on its own thread: either may be on a stalled disk.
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

 private:
  std::optional<Store> store_;
  std::string last_database_error_;
  TaskThread log_thread_;
  TaskThread database_thread_;
};

}  // namespace tierd
