// The kernel adds a data chunk only when no gap fits an extent, and deletes a chunk that is empty. So fillers call
// the chunks forth, and a pin after each filler keeps them. Fillers are freed batch by batch, to keep `df` up; those
// of the next batch are a little longer, and so do not fit the gaps between the pins.
#include "kernel/reserve.hpp"

#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include <algorithm>

#include "kernel/sysfs.hpp"
#include "kernel/trees.hpp"
#include "policies/tunables.hpp"

namespace tierd {
namespace {

using tunables::kReservePin;

constexpr Bytes kLongestExtent = 256 * MiB;  // that fallocate makes
constexpr Bytes kFillerStep = 2 * MiB;
constexpr Bytes kFirstFiller = kLongestExtent - (tunables::kReserveBatches + 3) * kFillerStep;
constexpr Bytes kSeparator = 64 * KiB;
constexpr Bytes kMostPairsInOneCall = 16;

Fd nameless_file(const Btrfs& btrfs) {
  const Fd top = open_top_level(btrfs);
  Fd file(openat(top.get(), ".", O_TMPFILE | O_EXCL | O_WRONLY | O_CLOEXEC, 0600));
  if (!file) fail_with_errno("cannot create the reserve's file");
  return file;
}

void allocate(const Fd& file, Bytes offset, Bytes length) {
  if (fallocate(file.get(), 0, static_cast<off_t>(offset), static_cast<off_t>(length)) != 0)
    fail_with_errno("cannot allocate the reserve");
}

void punch(const Fd& file, Bytes from, Bytes to) {
  const int mode = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE;
  if (fallocate(file.get(), mode, static_cast<off_t>(from), static_cast<off_t>(to - from)) != 0)
    fail_with_errno("cannot free part of the reserve");
}

Bytes address_of(const Fd& file, Bytes offset) {
  std::array<uint64_t, (sizeof(fiemap) + sizeof(fiemap_extent)) / sizeof(uint64_t)> memory{};
  auto* map = reinterpret_cast<fiemap*>(memory.data());
  map->fm_start = offset;
  map->fm_length = kSeparator;
  map->fm_extent_count = 1;
  if (ioctl(file.get(), FS_IOC_FIEMAP, map) != 0) fail_with_errno("cannot find where the reserve lies");
  const fiemap_extent& extent = map->fm_extents[0];
  return extent.fe_physical + offset - extent.fe_logical;
}

}  // namespace

// Only within one call does the kernel put an extent after the one before. Separators, made first, tell it where
// each ends.
void Reserve::add_pairs(size_t count, Bytes filler, std::vector<Bytes>& pins) {
  const Bytes first = size_;
  for (; count > 0; --count) {
    allocate(file_, size_ + filler, kSeparator);
    pins.push_back(size_ + filler + kSeparator);
    allocate(file_, pins.back() + kReservePin, kSeparator);
    size_ = pins.back() + kReservePin + kSeparator;
  }
  allocate(file_, first, size_ - first);
}

void Reserve::keep_one_per_chunk(const Btrfs& btrfs, const std::vector<Bytes>& pins) {
  const auto chunks = read_chunk_map(btrfs).chunks;
  for (const Bytes pin : pins) {
    const auto after = std::ranges::upper_bound(chunks, address_of(file_, pin), {}, &Chunk::start);
    if (after == chunks.begin() || !pinned_.insert(std::prev(after)->start).second)
      punch(file_, pin, pin + kReservePin);
  }
}

void Reserve::grow(const Btrfs& btrfs, Bytes bytes, const std::function<bool(Bytes held)>& go_on) {
  const Sysfs sysfs(btrfs.uuid());
  if (!file_) file_ = nameless_file(btrfs);
  const Bytes goal = sysfs.allocated(Kind::data) + bytes;
  const Bytes batch = std::max(btrfs.free_space() / tunables::kReserveBatches, GiB);
  std::vector<Bytes> pins;
  const auto lacking = [&] { return minus_or_zero(goal, sysfs.allocated(Kind::data)); };
  for (Bytes filler = kFirstFiller; lacking() > 0; filler += kFillerStep) {
    const size_t first_pin = pins.size();
    Bytes from = size_;
    // The longest filler has no next one, so its batch goes on to the end.
    while (lacking() > 0 && (size_ - from < batch || filler == kLongestExtent)) {
      if (!go_on(first_pin * kReservePin + size_ - from)) return release();
      add_pairs(std::clamp<Bytes>(std::min(lacking(), batch) / GiB, 1, kMostPairsInOneCall), filler, pins);
    }
    for (size_t index = first_pin; index < pins.size(); from = pins[index++] + kReservePin)
      punch(file_, from, pins[index]);
    btrfs.commit();  // freed extents are usable only after a commit
    if (filler == kLongestExtent) break;
  }
  keep_one_per_chunk(btrfs, pins);
  btrfs.commit();
}

}  // namespace tierd
