#include "levers/space_hold.hpp"

#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>

#include "btrfs/handles.hpp"
#include "btrfs/sysfs.hpp"
#include "btrfs/trees.hpp"
#include "levers/new_chunks.hpp"

namespace tierd {

HoldLimits limits_for(const Btrfs& btrfs, Bytes floor, Bytes cap, const std::function<bool()>& stopping) {
  constexpr Bytes kBetweenLooks = 32 * MiB;
  const auto check_stop = [stopping] {
    if (stopping()) throw Interrupted();
  };
  const auto check_floor = [&btrfs, floor, next = Bytes{0}](Bytes held) mutable {
    if (held < next) return;
    next = held + kBetweenLooks;
    // `df` learns of an allocation only at the next commit.
    const SpaceInfo data = Sysfs(btrfs.uuid()).space(Kind::data);
    if (btrfs.free_space() < floor + (data.claimed - data.used) + kBetweenLooks) throw BelowFloor();
  };
  return {check_stop, check_floor, cap};
}

SpaceHold::SpaceHold(const Btrfs& btrfs, Fd file, HoldLimits limits)
    : btrfs_(btrfs),
      file_(std::move(file)),
      limits_(std::move(limits)),
      start_(static_cast<Bytes>(lseek(fd(), 0, SEEK_END))),
      end_(start_) {}

bool SpaceHold::may_take(Bytes length, Bytes held_so_far) const {
  limits_.check_stop();
  limits_.check_floor(held());
  return length <= minus_or_zero(limits_.cap, held_so_far);
}

bool SpaceHold::take(Bytes length, const std::function<void(const HeldPiece&)>& landed) {
  if (!may_take(length, held())) return false;
  if (at_outset_.empty()) at_outset_ = chunks_ = read_chunk_map(btrfs_).chunks;
  // Only btrfs_zero_range() preallocates where it is told to: after the preallocated extent in which its range begins.
  allocate(fd(), end_ - overlap_, overlap_ + length, overlap_ > 0 ? FALLOC_FL_ZERO_RANGE : 0);
  end_ += length;
  // The last chunk cannot have gone while a piece lies in it.
  const Bytes address = address_of(fd(), end_ - 1);
  if (last_ == nullptr || chunk_holding(chunks_, address) != last_)
    last_ = &chunk_holding_new(btrfs_, chunks_, address);
  landed({{end_ - length, end_}, *last_, !is_among(at_outset_, *last_)});
  return true;
}

bool SpaceHold::take_until(Bytes length, const std::function<bool(const HeldPiece&)>& enough) {
  bool is_enough = false;
  while (!is_enough && take(length, [&](const HeldPiece& piece) { is_enough = enough(piece); })) continue;
  return is_enough;
}

bool SpaceHold::take_blindly(FileRange range) {
  if (!may_take(minus_or_zero(range.to, end_), held())) return false;
  allocate(fd(), range.from, range.to - range.from);
  end_ = std::max(end_, range.to);
  return true;
}

void SpaceHold::follow(int file, FileRange range) {
  share_range(file, range, fd(), end_);
  overlap_ = range.to - range.from;
  end_ += overlap_;
  freed_ += overlap_;
}

bool SpaceHold::take_metadata() {
  constexpr Bytes kBlockOverhead = 512;  // its header, the item and the attribute's name
  const std::string block(Sysfs(btrfs_.uuid()).node_size() - kBlockOverhead, '\0');
  if (!may_take(MiB, tree_blocks_ * block.size())) return false;
  for (Bytes added = 0; added < MiB; added += block.size()) {
    const std::string name = "trusted.tierd.filler." + std::to_string(tree_blocks_++);
    // Two names with one hash share an item, which then does not fit in a block.
    if (fsetxattr(fd(), name.c_str(), block.data(), block.size(), 0) != 0 && errno != EOVERFLOW)
      fail_with_errno("cannot fill the metadata chunks");
  }
  return true;
}

void SpaceHold::free(FileRange range) {
  limits_.check_stop();
  punch(fd(), range.from, range.to);
  freed_ += range.to - range.from;
  last_ = nullptr;
}

Fd nameless_file(const Btrfs& btrfs) {
  const Fd top = open_top_level(btrfs);
  Fd file(openat(top.get(), ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600));
  if (!file) fail_with_errno("cannot create a nameless file");
  return file;
}

void allocate(int file, Bytes offset, Bytes length, int mode) {
  if (fallocate(file, mode, static_cast<off_t>(offset), static_cast<off_t>(length)) != 0)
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

void share_range(int from, FileRange range, int to, Bytes offset) {
  file_clone_range request{from, range.from, range.to - range.from, offset};
  if (ioctl(to, FICLONERANGE, &request) != 0) fail_with_errno("cannot share an extent between tierd's own files");
}

}  // namespace tierd
