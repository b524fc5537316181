#include "btrfs/sharing.hpp"

#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include <array>
#include <span>

#include "base/error.hpp"

namespace tierd {

bool SharedRanges::contains(int file, Bytes offset) {
  constexpr uint32_t kAtOnce = 64;
  if (offset < known_.from || offset >= known_.to) {
    std::array<uint64_t, (sizeof(fiemap) + kAtOnce * sizeof(fiemap_extent)) / sizeof(uint64_t)> memory{};
    auto* map = reinterpret_cast<fiemap*>(memory.data());
    map->fm_start = offset;
    map->fm_length = FIEMAP_MAX_OFFSET - offset;
    map->fm_extent_count = kAtOnce;
    if (ioctl(file, FS_IOC_FIEMAP, map) != 0) fail_with_errno("cannot find out whether a file's data is shared");
    known_ = {offset};
    shared_.clear();
    for (const fiemap_extent& extent : std::span(&map->fm_extents[0], map->fm_mapped_extents)) {
      const FileRange range{extent.fe_logical, extent.fe_logical + extent.fe_length};
      if ((extent.fe_flags & FIEMAP_EXTENT_SHARED) != 0) shared_.push_back(range);
      if (map->fm_mapped_extents == kAtOnce) known_.to = range.to;
    }
  }
  return std::ranges::any_of(shared_, [&](FileRange range) { return range.from <= offset && offset < range.to; });
}

}  // namespace tierd
