#include "btrfs/extents.hpp"

#include <endian.h>
#include <linux/btrfs.h>
#include <linux/btrfs_tree.h>
#include <sys/ioctl.h>

#include "btrfs/tree_search.hpp"
#include "btrfs/trees.hpp"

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

std::vector<SampledExtent> sample_chunk(const Btrfs& btrfs, Chunk& chunk, bool size_classes) {
  const auto window_at = [&](Bytes from) { return extents_from(btrfs, chunk, from); };
  return sample_extents(chunk, size_classes, window_at, [&] {
    look_up_usage(btrfs, {&chunk});
    return chunk.used;
  });
}

ByClass<ExtentLengths> measure_extents(const Btrfs& btrfs, const Chunk& chunk, bool size_classes) {
  ByClass<ExtentLengths> found;
  search_tree(btrfs.fd(), BTRFS_EXTENT_TREE_OBJECTID, {chunk.start}, {chunk.start + chunk.length - 1},
              [&](const TreeKey& key, std::string_view) {
                if (key.type != BTRFS_EXTENT_ITEM_KEY) return;
                ExtentLengths& own = found[size_classes ? size_class_of(key.offset) : SizeClass::medium];
                own = {own.total + key.offset, std::min<Bytes>(own.shortest, key.offset),
                       std::max<Bytes>(own.longest, key.offset)};
              });
  return found;
}

std::vector<DataExtent> extents_without_checksums(const Btrfs& btrfs, const Chunk& chunk) {
  btrfs_ioctl_fs_info_args info{.flags = BTRFS_FS_INFO_FLAG_CSUM_INFO};
  if (ioctl(btrfs.fd(), BTRFS_IOC_FS_INFO, &info) != 0) fail_with_errno("cannot read the size of a checksum");
  const auto at = [](Bytes address) { return TreeKey{BTRFS_EXTENT_CSUM_OBJECTID, BTRFS_EXTENT_CSUM_KEY, address}; };
  // An item may begin in the chunk before.
  const Bytes longest_run = Bytes{info.nodesize} / info.csum_size * info.sectorsize;
  std::vector<FileRange> runs;
  search_tree(btrfs.fd(), BTRFS_CSUM_TREE_OBJECTID, at(minus_or_zero(chunk.start, longest_run)),
              at(chunk.start + chunk.length), [&](const TreeKey& key, std::string_view sums) {
                runs.push_back({key.offset, key.offset + sums.size() / info.csum_size * info.sectorsize});
              });
  std::vector<DataExtent> found;
  search_tree(btrfs.fd(), BTRFS_EXTENT_TREE_OBJECTID, {chunk.start}, {chunk.start + chunk.length - 1},
              [&](const TreeKey& key, std::string_view) {
                const auto run = std::ranges::upper_bound(runs, key.object, {}, &FileRange::to);
                if (key.type == BTRFS_EXTENT_ITEM_KEY && (run == runs.end() || run->from >= key.object + key.offset))
                  found.push_back({key.object, key.offset});
              });
  return found;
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
