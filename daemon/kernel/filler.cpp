#include "kernel/filler.hpp"

#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>

#include "base/files.hpp"
#include "kernel/block_group.hpp"
#include "kernel/handles.hpp"
#include "kernel/sysfs.hpp"
#include "kernel/trees.hpp"

namespace tierd {
namespace {

constexpr Bytes kBlockOverhead = 512;  // its header, the item and the attribute's name

}  // namespace

Fd nameless_file(const Btrfs& btrfs) {
  const Fd top = open_top_level(btrfs);
  Fd file(openat(top.get(), ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600));
  if (!file) fail_with_errno("cannot create a nameless file");
  return file;
}

void allocate(int file, Bytes offset, Bytes length) {
  if (fallocate(file, 0, static_cast<off_t>(offset), static_cast<off_t>(length)) != 0)
    fail_with_errno("cannot allocate space");
}

void punch(int file, Bytes from, Bytes to) {
  const int mode = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE;
  if (fallocate(file, mode, static_cast<off_t>(from), static_cast<off_t>(to - from)) != 0)
    fail_with_errno("cannot free allocated space");
}

Bytes address_of(int file, Bytes offset) {
  std::array<uint64_t, (sizeof(fiemap) + sizeof(fiemap_extent)) / sizeof(uint64_t)> memory{};
  auto* map = reinterpret_cast<fiemap*>(memory.data());
  map->fm_start = offset;
  map->fm_length = 1;
  map->fm_extent_count = 1;
  if (ioctl(file, FS_IOC_FIEMAP, map) != 0) fail_with_errno("cannot find where allocated space lies");
  const fiemap_extent& extent = map->fm_extents[0];
  return extent.fe_physical + offset - extent.fe_logical;
}

Fd make_room_for_data(const Btrfs& btrfs, Bytes bytes, const std::function<void(Bytes held)>& check) {
  Fd file = nameless_file(btrfs);
  for (Bytes at = 0; at < bytes; at += kLongestExtent) {
    check(at);
    allocate(file.get(), at, std::min(kLongestExtent, bytes - at));
  }
  if (bytes > 0) await_new_chunks(btrfs, address_of(file.get(), bytes - 1));
  return file;
}

Fd make_room_beside(const Btrfs& btrfs, const Chunk& moving, const std::function<void(Bytes held)>& check) {
  // A new chunk takes the class of its first extent, and the kernel would sooner make another than mix classes.
  const Bytes first_length = tally_extents(btrfs, moving, 2).first_length;
  const Bytes length = std::min(longest_of_class(first_length), round_up(moving.used, kStripeUnit));
  const auto at_outset = read_chunk_map(btrfs).chunks;
  auto chunks = at_outset;
  const Chunk* last = nullptr;
  Fd file = nameless_file(btrfs);
  for (Bytes at = 0, found = 0; found < moving.used && at < moving.length + moving.used; at += length) {
    check(at);
    allocate(file.get(), at, length);
    const Chunk& chunk = chunk_holding_next(btrfs, chunks, last, address_of(file.get(), at + length - 1));
    if (!is_among(at_outset, chunk)) break;
    if (chunk.start != moving.start) found += length;
  }
  return file;
}

MetadataFiller::MetadataFiller(const Btrfs& btrfs)
    : file_(nameless_file(btrfs)),
      one_block_(read_number(Sysfs(btrfs.uuid()).path("nodesize")).value_or(4 * KiB) - kBlockOverhead, '\0') {}

Bytes MetadataFiller::add_a_little() {
  for (Bytes added = 0; added < MiB; added += one_block_.size()) {
    const std::string name = "trusted.tierd.filler." + std::to_string(blocks_++);
    // Two names with one hash share an item, which then does not fit in a block.
    if (fsetxattr(file_.get(), name.c_str(), one_block_.data(), one_block_.size(), 0) != 0 && errno != EOVERFLOW)
      fail_with_errno("cannot fill the metadata chunks");
  }
  return Bytes{blocks_} * one_block_.size();
}

}  // namespace tierd
