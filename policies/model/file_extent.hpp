// Files and their extents, as the filesystem's trees have them.
#pragma once

#include <algorithm>
#include <compare>

#include "policies/core/units.hpp"

namespace tierd {

struct FileId {
  uint64_t subvolume = 0;
  uint64_t inode = 0;
  auto operator<=>(const FileId&) const = default;
};

struct FileRange {
  Bytes from = 0;
  Bytes to = ~Bytes{0};
};

// A part of a file that lies in a data chunk. Holes and inline data have none.
struct FileExtent {
  Bytes offset = 0;  // in the file
  Bytes length = 0;
  Bytes address = 0;  // of the whole extent on the disks
  Bytes skipped = 0;  // of that extent's uncompressed data, before this part
  uint64_t generation = 0;
  bool written = true;  // or else preallocated

  Bytes end() const { return offset + length; }
  FileExtent within(FileRange range) const {
    const Bytes from = std::clamp(range.from, offset, end());
    return {from, std::clamp(range.to, from, end()) - from, address, skipped + from - offset, generation, written};
  }
  bool operator==(const FileExtent&) const = default;
};

}  // namespace tierd
