#include "btrfs/block_group.hpp"

#include <endian.h>
#include <linux/btrfs_tree.h>

#include "btrfs/sysfs.hpp"
#include "btrfs/tree_search.hpp"

namespace tierd {

ExtentTally tally_extents(const Btrfs& btrfs, const Chunk& chunk, size_t most_items) {
  const Bytes node_size = chunk.kind == Kind::data ? 0 : Sysfs(btrfs.uuid()).node_size();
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

}  // namespace tierd
