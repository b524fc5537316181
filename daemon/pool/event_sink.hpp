// Where the daemon's workers leave their news. No call waits on a disk.
#pragma once

#include <functional>

#include "btrfs/mounts.hpp"
#include "store/store.hpp"

namespace tierd {

class EventSink {
 public:
  virtual ~EventSink() = default;

  virtual void log(const std::string& message, Severity severity) = 0;
  // To the log, the history and the hooks, which get the SMART figures of `sick_disk` if one is named.
  virtual void report(const Filesystem& filesystem, const Event& event, const std::string& sick_disk) = 0;
  // Each is done later, on another thread.
  virtual void write(std::function<void(const Store&)> change) = 0;
  virtual void write_file(std::function<void()> change) = 0;
};

}  // namespace tierd
