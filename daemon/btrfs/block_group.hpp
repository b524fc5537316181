// A block group's item can record less than the group holds. insert_block_group_item() reads `used` before it inserts
// the item. A commit in between finds no item in update_block_group_item(), yet takes its own figure for written. The
// item then stays stale until a commit finds `used` changed, and the next mount believes it.
#pragma once

#include "btrfs/btrfs.hpp"

namespace tierd {

// Of the extent tree, which learns of an extent at a commit if not before.
struct ExtentTally {
  Bytes used = 0;
  Bytes first_length = 0;
  Bytes longest_gap = 0;
  uint64_t oldest_generation = ~uint64_t{0};
  bool is_whole = true;
};
ExtentTally tally_extents(const Btrfs& btrfs, const Chunk& chunk, size_t most_items = ~size_t{0});

}  // namespace tierd
