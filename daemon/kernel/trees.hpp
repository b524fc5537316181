// What only a search of the filesystem's trees tells. It needs root, and may read from the disks.
#pragma once

#include <map>
#include <vector>

#include "kernel/btrfs.hpp"

namespace tierd {

struct ChunkMap {
  std::vector<Chunk> chunks;
  uint64_t unknown_flags = 0;
};

ChunkMap read_chunk_map(const Btrfs& btrfs);
// At least those that were made in this generation or later. It reads no part of the map that is unchanged since.
ChunkMap read_chunk_map(const Btrfs& btrfs, uint64_t oldest_generation);
// The chunks, once the kernel has recorded those made for the newly allocated address. No commit of tierd's may come
// before that. If another has left the item of that chunk stale, it is written anew; see block_group.hpp.
std::vector<Chunk> await_new_chunks(const Btrfs& btrfs, Bytes address);
// Awaits `chunks` again unless one of them holds the address, which has just been allocated, and is still there.
const Chunk& chunk_holding_new(const Btrfs& btrfs, std::vector<Chunk>& chunks, Bytes address);
// The same for a filler that keeps its pieces. It asks the kernel nothing while they land in `last`, which they hold.
const Chunk& chunk_holding_next(const Btrfs& btrfs, std::vector<Chunk>& chunks, const Chunk*& last, Bytes address);
// The usage in the chunk's block group item, once there is one. Empty if the chunk has gone.
std::optional<Bytes> await_item(const Btrfs& btrfs, const Chunk& chunk);
// Both tell a chunk from another that has taken its address, as the next one does after the last is deleted.
bool is_in_chunk_map(const Btrfs& btrfs, const Chunk& chunk);
bool is_among(const std::vector<Chunk>& chunks, const Chunk& chunk);
bool has_chunk(const Btrfs& btrfs, Bytes start);
void look_up_usage(const Btrfs& btrfs, const std::vector<Chunk*>& chunks);
// The field in which patched kernels keep hints. Others carry it along unused.
std::map<DevId, uint64_t> read_stored_hints(const Btrfs& btrfs);
// The quota groups that this one belongs to directly.
std::vector<uint64_t> parent_qgroups(const Btrfs& btrfs, uint64_t qgroup);
bool has_extent_beyond(const Btrfs& btrfs, DevId id, Bytes offset);

}  // namespace tierd
