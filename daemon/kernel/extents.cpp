#include "kernel/extents.hpp"

#include <endian.h>
#include <linux/btrfs.h>
#include <linux/btrfs_tree.h>

#include "kernel/tree_search.hpp"
#include "kernel/trees.hpp"
#include "policies/model/extent_sample.hpp"

namespace tierd {

ExtentWindow extents_from(const Btrfs& btrfs, const Chunk& chunk, Bytes from) {
  constexpr size_t kItemsInWindow = 160;          // about a leaf of them, and more than a chunk of large extents has
  constexpr size_t kLargestExtentItem = 4 * KiB;  // a sixteenth of a leaf
  ExtentWindow window;
  const auto visit = [&](const TreeKey& key, std::string_view) {
    if (key.type == BTRFS_EXTENT_ITEM_KEY) window.extents.push_back({key.object, key.offset});
    if (key.type == BTRFS_METADATA_ITEM_KEY) window.extents.push_back({key.object});
  };
  window.reaches_end = search_tree(btrfs.fd(), BTRFS_EXTENT_TREE_OBJECTID, {from}, {chunk.start + chunk.length - 1},
                                   visit, {kLargestExtentItem, kItemsInWindow}) < kItemsInWindow;
  return window;
}

void sample_chunk(const Btrfs& btrfs, Chunk& chunk) {
  const auto window_at = [&](Bytes from) { return extents_from(btrfs, chunk, from); };
  sample_extents(chunk, window_at, [&] {
    look_up_usage(btrfs, {&chunk});
    return chunk.used;
  });
}

std::optional<FileExtent> file_extent_in(Bytes offset, std::string_view bytes) {
  if (item_at<uint8_t>(bytes, offsetof(btrfs_file_extent_item, type)) == BTRFS_FILE_EXTENT_INLINE) return std::nullopt;
  const auto item = item_at<btrfs_file_extent_item>(bytes);
  if (item.disk_bytenr == 0) return std::nullopt;
  return FileExtent{offset,
                    le64toh(item.num_bytes),
                    le64toh(item.disk_bytenr),
                    le64toh(item.offset),
                    le64toh(item.generation),
                    item.type == BTRFS_FILE_EXTENT_REG,
                    le64toh(item.ram_bytes),
                    le64toh(item.disk_num_bytes),
                    item.compression != 0};
}

void visit_file_extents(const Btrfs& btrfs, FileId file, const std::function<void(const FileExtent&)>& visit) {
  const auto take = [&](const TreeKey& key, std::string_view bytes) {
    if (item_at<uint8_t>(bytes, offsetof(btrfs_file_extent_item, type)) == BTRFS_FILE_EXTENT_INLINE) {
      visit({.length = le64toh(item_at<uint64_t>(bytes, offsetof(btrfs_file_extent_item, ram_bytes))),
             .disk_length = bytes.size() - offsetof(btrfs_file_extent_item, disk_bytenr)});
    } else if (const auto extent = file_extent_in(key.offset, bytes)) {
      visit(*extent);
    }
  };
  search_tree(btrfs.fd(), file.subvolume, {file.inode, BTRFS_EXTENT_DATA_KEY},
              {file.inode, BTRFS_EXTENT_DATA_KEY, kLastOffset}, take);
}

}  // namespace tierd
