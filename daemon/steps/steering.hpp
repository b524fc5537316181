// Steers extents to some devices. They go to the oldest chunk of their size class that has room, wherever that is. So
// room is first found or made on those devices, and then every gap before it is held.
#pragma once

#include "btrfs/btrfs.hpp"
#include "steps/guarded_step.hpp"

namespace tierd {

inline constexpr const char* kMadeUnfenced = "the kernel made a new chunk while no fence stood";

// For the extents of a chunk that is about to move. The hold is the parent's file, and so outlasts the step.
void steer_extents(const MoveChunk& step, GuardedStep& guard, const Btrfs& btrfs);

// For new writes: makes chunks, and anchors them.
void open_write_room(const OpenChunks& step, GuardedStep& guard, const Btrfs& btrfs);

}  // namespace tierd
