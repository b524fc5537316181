// Shrinks devices and gives them their sizes back. It uses no database and no log.
#pragma once

#include "kernel/btrfs.hpp"
#include "placement/fence_lifter.hpp"
#include "policies/pacing/space_watch.hpp"
#include "store/undo_record.hpp"

namespace tierd {

// `own_claim` is what tierd itself has allocated, and is no sign of a writer.
SpaceSample sample_space(const Btrfs& btrfs, Bytes own_claim = 0);

// Once its record is written. False, with nothing done, if the device is no longer as it was planned for.
bool raise_fence(const Btrfs& btrfs, const FenceRecord& record);

// See fence_lifter.hpp.
std::vector<Event> lift_fences(const Btrfs& btrfs, const UndoRecord& record, Supervisor& supervisor, Seconds patience);

}  // namespace tierd
