// Keeps the block group items of the chunks that tierd causes from going stale; see btrfs/block_group.hpp.
#pragma once

#include "btrfs/block_group.hpp"

namespace tierd {

// The chunks, once the kernel has recorded those made for the newly allocated address. No commit of tierd's may come
// before that. If another has left the item of that chunk stale, it is written anew.
std::vector<Chunk> await_new_chunks(const Btrfs& btrfs, Bytes address);
// Awaits `chunks` again unless one of them holds the address, which has just been allocated, and is still there.
const Chunk& chunk_holding_new(const Btrfs& btrfs, std::vector<Chunk>& chunks, Bytes address);
// Has the kernel write a data group's item anew, by allocating an extent there for the length of one commit. False if
// none will land there. Only for a group that was made during this mount: in any other it may land on live data.
bool refresh_item(const Btrfs& btrfs, const Chunk& chunk, const ExtentTally& tally);

}  // namespace tierd
