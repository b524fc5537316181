#include "btrfs/trees.hpp"

#include <endian.h>
#include <linux/btrfs.h>
#include <linux/btrfs_tree.h>

#include <cstring>
#include <functional>
#include <tuple>

#include "base/clock.hpp"
#include "btrfs/tree_search.hpp"
#include "policies/core/tunables.hpp"

namespace tierd {
namespace {

// The items of one type that belong to one object.
struct Range {
  uint64_t tree;
  uint64_t object;
  uint32_t type;
  uint64_t first = 0;
  uint64_t last = kLastOffset;
  SearchLimits limits;
};

void search(const Btrfs& btrfs, Range range, const std::function<void(uint64_t offset, std::string_view item)>& visit) {
  search_tree(
      btrfs.fd(), range.tree, {range.object, range.type, range.first}, {range.object, range.type, range.last},
      [&](const TreeKey& key, std::string_view item) { visit(key.offset, item); }, range.limits);
}

Profile profile_of(uint64_t flags) {
  constexpr std::array<uint64_t, 9> bits{0,
                                         BTRFS_BLOCK_GROUP_DUP,
                                         BTRFS_BLOCK_GROUP_RAID0,
                                         BTRFS_BLOCK_GROUP_RAID1,
                                         BTRFS_BLOCK_GROUP_RAID1C3,
                                         BTRFS_BLOCK_GROUP_RAID1C4,
                                         BTRFS_BLOCK_GROUP_RAID10,
                                         BTRFS_BLOCK_GROUP_RAID5,
                                         BTRFS_BLOCK_GROUP_RAID6};
  for (size_t index = 0; index < bits.size(); ++index) {
    if ((flags & bits.at(index)) != 0) return static_cast<Profile>(index);
  }
  return Profile::single;
}

Kind kind_of(uint64_t flags) {
  if ((flags & BTRFS_BLOCK_GROUP_DATA) != 0) return Kind::data;
  return (flags & BTRFS_BLOCK_GROUP_SYSTEM) != 0 ? Kind::system : Kind::metadata;
}

uint64_t block_group_tree(const Btrfs& btrfs) {
  return btrfs.has_block_group_tree() ? BTRFS_BLOCK_GROUP_TREE_OBJECTID : BTRFS_EXTENT_TREE_OBJECTID;
}

std::optional<Bytes> recorded_usage(const Btrfs& btrfs, uint64_t tree, const Chunk& chunk) {
  std::optional<Bytes> used;
  search(btrfs, {tree, chunk.start, BTRFS_BLOCK_GROUP_ITEM_KEY, chunk.length, chunk.length, {KiB}},
         [&](uint64_t, std::string_view bytes) { used = le64toh(item_at<btrfs_block_group_item>(bytes).used); });
  return used;
}

ChunkMap read_chunks(const Btrfs& btrfs, Bytes first, Bytes last, SearchLimits limits) {
  ChunkMap map;
  search(btrfs, {BTRFS_CHUNK_TREE_OBJECTID, BTRFS_FIRST_CHUNK_TREE_OBJECTID, BTRFS_CHUNK_ITEM_KEY, first, last, limits},
         [&](uint64_t start, std::string_view bytes) {
           const auto item = item_at<btrfs_chunk>(bytes);
           const uint64_t flags = le64toh(item.type);
           map.unknown_flags |= flags & ~(BTRFS_BLOCK_GROUP_TYPE_MASK | BTRFS_BLOCK_GROUP_PROFILE_MASK);
           Chunk chunk{start, le64toh(item.length), le64toh(item.length), kind_of(flags), profile_of(flags)};
           chunk.stripes.resize(le16toh(item.num_stripes));
           size_t at = offsetof(btrfs_chunk, stripe);
           for (Stripe& stripe : chunk.stripes) {
             const auto raw = item_at<btrfs_stripe>(bytes, at);
             stripe = {le64toh(raw.devid), le64toh(raw.offset)};
             at += sizeof raw;
           }
           map.chunks.push_back(std::move(chunk));
         });
  return map;
}

}  // namespace

ChunkMap read_chunk_map(const Btrfs& btrfs, uint64_t oldest_generation, Bytes from) {
  return read_chunks(btrfs, from, kLastOffset, {.oldest_generation = oldest_generation});
}

bool is_among(const std::vector<Chunk>& chunks, const Chunk& chunk) {
  const Chunk* found = chunk_holding(chunks, chunk.start);
  return found != nullptr && std::tie(found->start, found->length, found->kind, found->profile, found->stripes) ==
                                 std::tie(chunk.start, chunk.length, chunk.kind, chunk.profile, chunk.stripes);
}

bool is_in_chunk_map(const Btrfs& btrfs, const Chunk& chunk) {
  constexpr size_t kLargestChunkItem = 8 * KiB;  // of 254 stripes
  const size_t largest = std::max(kLargestChunkItem, sizeof(btrfs_chunk) + chunk.stripes.size() * sizeof(btrfs_stripe));
  return is_among(read_chunks(btrfs, chunk.start, chunk.start, {largest}).chunks, chunk);
}

// flush_space() lets writers into a new chunk before btrfs_create_pending_block_groups() adds its item.
std::optional<Bytes> await_item(const Btrfs& btrfs, const Chunk& chunk) {
  const uint64_t tree = block_group_tree(btrfs);
  const Seconds give_up_at = uptime() + tunables::kWaitForChunkItems;
  for (; uptime() < give_up_at; sleep_for(tunables::kNewChunkInterval)) {
    if (!is_in_chunk_map(btrfs, chunk)) return std::nullopt;
    if (const auto used = recorded_usage(btrfs, tree, chunk)) return used;
  }
  // It waits for the worker, however slow the disks are. Like any commit it may leave the item stale, so callers check.
  btrfs.commit();
  return recorded_usage(btrfs, tree, chunk);
}

std::optional<Bytes> recorded_usage(const Btrfs& btrfs, const Chunk& chunk) {
  return recorded_usage(btrfs, block_group_tree(btrfs), chunk);
}

bool has_chunk(const Btrfs& btrfs, Bytes start) {
  bool found = false;
  search(btrfs, {BTRFS_CHUNK_TREE_OBJECTID, BTRFS_FIRST_CHUNK_TREE_OBJECTID, BTRFS_CHUNK_ITEM_KEY, start, start},
         [&](uint64_t, std::string_view) { found = true; });
  return found;
}

void look_up_usage(const Btrfs& btrfs, const std::vector<Chunk*>& chunks) {
  const uint64_t tree = block_group_tree(btrfs);
  for (Chunk* chunk : chunks) chunk->used = recorded_usage(btrfs, tree, *chunk).value_or(chunk->used);
}

std::map<DevId, uint64_t> read_stored_hints(const Btrfs& btrfs) {
  std::map<DevId, uint64_t> hints;
  search(btrfs, {BTRFS_CHUNK_TREE_OBJECTID, BTRFS_DEV_ITEMS_OBJECTID, BTRFS_DEV_ITEM_KEY},
         [&](uint64_t id, std::string_view bytes) { hints[id] = le64toh(item_at<btrfs_dev_item>(bytes).type); });
  return hints;
}

std::vector<uint64_t> parent_qgroups(const Btrfs& btrfs, uint64_t qgroup) {
  std::vector<uint64_t> parents;
  search(btrfs, {BTRFS_QUOTA_TREE_OBJECTID, qgroup, BTRFS_QGROUP_RELATION_KEY, qgroup + 1},
         [&](uint64_t parent, std::string_view) { parents.push_back(parent); });
  return parents;
}

bool has_extent_beyond(const Btrfs& btrfs, DevId id, Bytes offset) {
  constexpr Bytes kLongestStripe = 16 * GiB;
  bool found = false;
  search(btrfs, {BTRFS_DEV_TREE_OBJECTID, id, BTRFS_DEV_EXTENT_KEY, minus_or_zero(offset, kLongestStripe)},
         [&](uint64_t start, std::string_view bytes) {
           found |= start + le64toh(item_at<btrfs_dev_extent>(bytes).length) > offset;
         });
  return found;
}

}  // namespace tierd
