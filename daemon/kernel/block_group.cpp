#include "kernel/block_group.hpp"

#include <endian.h>
#include <linux/btrfs_tree.h>

#include "base/files.hpp"
#include "kernel/filler.hpp"
#include "kernel/reserve_obstacles.hpp"
#include "kernel/sysfs.hpp"
#include "kernel/tree_search.hpp"
#include "policies/core/tunables.hpp"

namespace tierd {

ExtentTally tally_extents(const Btrfs& btrfs, const Chunk& chunk, size_t most_items) {
  const Bytes node_size = chunk.kind == Kind::data ? 0 : read_number(Sysfs(btrfs.uuid()).path("nodesize")).value_or(0);
  const Bytes chunk_end = chunk.start + chunk.length;
  ExtentTally tally;
  Bytes end = chunk.start;
  const auto visit = [&](const TreeKey& key, std::string_view item) {
    if (key.type != BTRFS_EXTENT_ITEM_KEY && key.type != BTRFS_METADATA_ITEM_KEY) return;
    const Bytes length = key.type == BTRFS_EXTENT_ITEM_KEY ? key.offset : node_size;
    if (tally.used == 0) tally.first_length = length;
    tally.used += length;
    tally.longest_gap = std::max(tally.longest_gap, minus_or_zero(key.object, end));
    tally.oldest_generation =
        std::min<uint64_t>(tally.oldest_generation, le64toh(item_at<btrfs_extent_item>(item).generation));
    end = key.object + length;
  };
  tally.is_whole = search_tree(btrfs.fd(), BTRFS_EXTENT_TREE_OBJECTID, {chunk.start}, {chunk_end - 1}, visit,
                               {.most_items = most_items}) < most_items;
  if (tally.is_whole) tally.longest_gap = std::max(tally.longest_gap, minus_or_zero(chunk_end, end));
  return tally;
}

// The bounds are those of btrfs_calc_block_group_size_class().
Bytes longest_of_class(Bytes length) {
  if (length <= tunables::kSmallExtent) return tunables::kSmallExtent;
  return length <= tunables::kLongestPiece ? tunables::kLongestPiece : kLongestExtent;
}

// find_free_extent() takes the oldest group of the right class that has room, so long pieces pass the most gaps by.
bool refresh_item(const Btrfs& btrfs, const Chunk& chunk, const ExtentTally& tally) try {
  // A copy of the superblock may split the gap.
  const Bytes length = std::min(longest_of_class(tally.first_length), round_down(tally.longest_gap / 2, kStripeUnit));
  if (chunk.kind != Kind::data || length == 0 || longest_of_class(length) != longest_of_class(tally.first_length))
    return false;
  if (const auto obstacle = obstacle_to_reserve(btrfs, ""); obstacle && obstacle->code == BlockerCode::quota_limit)
    return false;
  const Bytes most = std::min(tunables::kMostHeldToMend, btrfs.free_space() / 8);
  Fd file = nameless_file(btrfs);
  for (Bytes at = 0; at + length <= most; at += length) {
    allocate(file.get(), at, length);
    const Bytes address = address_of(file.get(), at);
    if (address >= chunk.start + chunk.length) break;
    if (address < chunk.start) continue;
    btrfs.commit();
    file.close();
    btrfs.commit();  // freed extents are usable only after a commit
    return true;
  }
  return false;
} catch (const Error&) {
  return false;  // the audit has another way, and tells if that fails too
}

}  // namespace tierd
