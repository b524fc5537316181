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
// The chunks, once the kernel has recorded those made for the newly allocated address. No commit may come before that.
std::vector<Chunk> await_new_chunks(const Btrfs& btrfs, Bytes address);
// Awaits `chunks` again if none of them holds the address, which has just been allocated.
const Chunk& chunk_holding_new(const Btrfs& btrfs, std::vector<Chunk>& chunks, Bytes address);
bool has_chunk(const Btrfs& btrfs, Bytes start);
void look_up_usage(const Btrfs& btrfs, const std::vector<Chunk*>& chunks);
// The field in which patched kernels keep hints. Others carry it along unused.
std::map<DevId, uint64_t> read_stored_hints(const Btrfs& btrfs);
// The quota groups that this one belongs to directly.
std::vector<uint64_t> parent_qgroups(const Btrfs& btrfs, uint64_t qgroup);
bool has_extent_beyond(const Btrfs& btrfs, DevId id, Bytes offset);

}  // namespace tierd
