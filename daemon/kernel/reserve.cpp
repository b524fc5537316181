#include "kernel/reserve.hpp"

#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include "kernel/sysfs.hpp"
#include "kernel/trees.hpp"
#include "policies/tunables.hpp"

namespace tierd {
namespace {

Fd nameless_file(const Btrfs& btrfs) {
  const Fd top = open_top_level(btrfs);
  Fd file(openat(top.get(), ".", O_TMPFILE | O_EXCL | O_WRONLY | O_CLOEXEC, 0600));
  if (!file) fail_with_errno("cannot create the reserve's file");
  return file;
}

// Returns the highest address that the new part got.
Bytes extend(const Fd& file, Bytes& size, Bytes more) {
  if (fallocate(file.get(), 0, static_cast<off_t>(size), static_cast<off_t>(more)) != 0) {
    fail_with_errno("cannot allocate the reserve");
  }
  constexpr size_t kExtents = 64;
  std::array<uint64_t, (sizeof(fiemap) + kExtents * sizeof(fiemap_extent)) / sizeof(uint64_t)> memory{};
  auto* map = reinterpret_cast<fiemap*>(memory.data());
  map->fm_start = size;
  map->fm_length = more;
  map->fm_extent_count = kExtents;
  if (ioctl(file.get(), FS_IOC_FIEMAP, map) != 0) fail_with_errno("cannot find where the reserve lies");
  size += more;
  Bytes highest = 0;
  for (size_t index = 0; index < map->fm_mapped_extents; ++index) {
    highest = std::max<Bytes>(highest, map->fm_extents[index].fe_physical + map->fm_extents[index].fe_length - 1);
  }
  return highest;
}

class ChunkFinder {
 public:
  explicit ChunkFinder(const Btrfs& btrfs) : btrfs_(btrfs) {}

  Bytes start_of_chunk_with(Bytes address) {
    if (address >= known_end_) {
      for (const Chunk& chunk : read_chunk_map(btrfs_, known_end_).chunks) {
        starts_.insert(chunk.start);
        known_end_ = chunk.start + chunk.length;
      }
    }
    return *std::prev(starts_.upper_bound(address));
  }

 private:
  const Btrfs& btrfs_;
  std::set<Bytes> starts_{0};
  Bytes known_end_ = 0;
};

}  // namespace

// The filler takes all room so that the kernel must add chunks. A pin in each keeps it once the filler is gone.
void Reserve::grow(const Btrfs& btrfs, Bytes bytes, const std::function<bool(Bytes held)>& go_on) {
  using tunables::kReservePin;
  const Sysfs sysfs(btrfs.uuid());
  if (!pins_) pins_ = nameless_file(btrfs);
  Fd filler = nameless_file(btrfs);
  ChunkFinder finder(btrfs);
  const Bytes pins_before = pins_size_;
  const Bytes goal = sysfs.allocated(Kind::data) + bytes;
  const Bytes round = std::min(GiB, std::max(bytes, 4 * kReservePin));
  std::vector<Bytes> needless;
  for (Bytes filled = 0; sysfs.allocated(Kind::data) < goal && go_on(filled + pins_size_ - pins_before);) {
    const Bytes newest = finder.start_of_chunk_with(extend(filler, filled, round - kReservePin));
    // A pin goes to the first gap that fits, which on a used pool is often in an older chunk.
    for (Bytes tried = 0; !pinned_.contains(newest) && tried < round; tried += kReservePin) {
      const Bytes chunk = finder.start_of_chunk_with(extend(pins_, pins_size_, kReservePin));
      if (!pinned_.insert(chunk).second) needless.push_back(pins_size_ - kReservePin);
      if (chunk > newest) break;
    }
  }
  for (const Bytes offset : needless) {
    fallocate(pins_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset), kReservePin);
  }
  filler.close();
  btrfs.commit();  // freed extents are usable only after a commit
}

}  // namespace tierd
