// Tells other processes that devices are shrunk, and until when they should be. It lies beside the locks, in memory,
// so neither its writer nor its readers wait on a disk.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policies/core/event.hpp"
#include "store/undo_record.hpp"

namespace tierd {

struct FenceMarker {
  UndoRecord record;
  std::optional<Seconds> due;  // of uptime; a standing fence has none
  std::string trapped_by;      // the exclusive operation that keeps it from being lifted

  // What is wrong, if the fence has outlasted its step.
  std::optional<std::string> alarm(Seconds now) const;
};

Event fence_alarm_event(const std::string& alarm);
Event fence_lifted_event();  // its all-clear

// Never throws: a fence must be lifted whether or not that can be told.
void write_fence_marker(const FenceMarker& marker);
void remove_fence_marker(const std::string& uuid);
std::optional<FenceMarker> read_fence_marker(const std::string& uuid);

}  // namespace tierd
