#include "kernel/extents.hpp"

#include <endian.h>
#include <linux/btrfs_tree.h>

#include <algorithm>

#include "kernel/tree_search.hpp"
#include "kernel/trees.hpp"
#include "policies/model/extent_sample.hpp"

namespace tierd {

void sample_chunk(const Btrfs& btrfs, Chunk& chunk) {
  constexpr size_t kItemsInWindow = 160;          // about a leaf of them, and more than a chunk of large extents has
  constexpr size_t kLargestExtentItem = 4 * KiB;  // a sixteenth of a leaf
  const auto window_at = [&](Bytes from) {
    ExtentWindow window;
    const auto visit = [&](const TreeKey& key, std::string_view) {
      if (key.type == BTRFS_EXTENT_ITEM_KEY) window.extents.push_back({key.object, key.offset});
    };
    window.reaches_end = search_tree(btrfs.fd(), BTRFS_EXTENT_TREE_OBJECTID, {from}, {chunk.start + chunk.length - 1},
                                     visit, {kLargestExtentItem, kItemsInWindow}) < kItemsInWindow;
    return window;
  };
  sample_extents(chunk, window_at, [&] {
    look_up_usage(btrfs, {&chunk});
    return chunk.used;
  });
}

void visit_file_extents(int folder, uint64_t inode, Bytes size,
                        const std::function<void(std::optional<Bytes> address, Bytes length)>& visit) {
  search_tree(folder, kTreeOfDescriptor, {inode, BTRFS_EXTENT_DATA_KEY}, {inode, BTRFS_EXTENT_DATA_KEY, kLastOffset},
              [&](const TreeKey& key, std::string_view bytes) {
                const Bytes left = minus_or_zero(size, key.offset);
                if (item_at<uint8_t>(bytes, offsetof(btrfs_file_extent_item, type)) == BTRFS_FILE_EXTENT_INLINE) {
                  const Bytes length = le64toh(item_at<uint64_t>(bytes, offsetof(btrfs_file_extent_item, ram_bytes)));
                  return visit(std::nullopt, std::min(left, length));
                }
                const auto item = item_at<btrfs_file_extent_item>(bytes);
                if (item.disk_bytenr != 0)
                  visit(le64toh(item.disk_bytenr), std::min<Bytes>(left, le64toh(item.num_bytes)));
              });
}

}  // namespace tierd
