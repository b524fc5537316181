#include "kernel/extents.hpp"

#include <endian.h>
#include <linux/btrfs.h>
#include <linux/btrfs_tree.h>
#include <sys/ioctl.h>

#include <algorithm>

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

std::vector<FilePlace> files_at(const Btrfs& btrfs, Bytes address) {
  constexpr size_t kHeaderWords = sizeof(btrfs_data_container) / sizeof(uint64_t);
  constexpr size_t kWordsEach = 3;
  std::vector<uint64_t> memory(kHeaderWords + kWordsEach * 1024);
  btrfs_ioctl_logical_ino_args request{.logical = address,
                                       .size = memory.size() * sizeof(uint64_t),
                                       .inodes = reinterpret_cast<uintptr_t>(memory.data())};
  // It fails where the extent has been freed since.
  if (ioctl(btrfs.fd(), BTRFS_IOC_LOGICAL_INO, &request) != 0) return {};
  std::vector<FilePlace> places;
  const size_t end = kHeaderWords + reinterpret_cast<const btrfs_data_container*>(memory.data())->elem_cnt;
  for (size_t at = kHeaderWords; at < end; at += kWordsEach)
    places.push_back({{memory.at(at + 2), memory.at(at)}, memory.at(at + 1)});
  return places;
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
