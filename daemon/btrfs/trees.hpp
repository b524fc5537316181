// What only a search of the filesystem's trees tells. It needs root, and may read from the disks.
#pragma once

#include <map>
#include <vector>

#include "btrfs/btrfs.hpp"

namespace tierd {

struct ChunkMap {
  std::vector<Chunk> chunks;
  uint64_t unknown_flags = 0;
};

// With a generation, at least those that were made in it or later. It then reads no part of the map that is older.
ChunkMap read_chunk_map(const Btrfs& btrfs, uint64_t oldest_generation = 0, Bytes from = 0);
std::optional<Bytes> recorded_usage(const Btrfs& btrfs, const Chunk& chunk);  // empty if it has no item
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
