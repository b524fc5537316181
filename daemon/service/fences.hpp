// Shrinks devices and gives them their sizes back. It uses no database and no log.
#pragma once

#include "kernel/btrfs.hpp"
#include "policies/space_watch.hpp"
#include "service/supervisor.hpp"
#include "store/undo_record.hpp"

namespace tierd {

// Something stands in the way for now. Nothing was harmed, and the record is kept.
class UndoBlocked : public Error {
 public:
  using Error::Error;
};

// `own_claim` is what tierd itself has allocated, and is no sign of a writer.
SpaceSample sample_space(const Btrfs& btrfs, Bytes own_claim = 0);

// Once its record is written. False, with nothing done, if the device is no longer as it was planned for.
bool raise_fence(const Btrfs& btrfs, const FenceRecord& record);

// Ends the record's balance and lifts its fences, and returns what it changed. While another exclusive operation
// keeps it from that, for up to `patience`, it watches free space, and cancels a balance or a device removal sooner
// than let the pool run out.
std::vector<Event> lift_fences(const Btrfs& btrfs, const UndoRecord& record, Supervisor& supervisor, Seconds patience);

}  // namespace tierd
