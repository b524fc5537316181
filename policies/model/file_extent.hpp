// Files and their extents, as the filesystem's trees have them.
#pragma once

#include <algorithm>
#include <compare>
#include <vector>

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

// Joins it to the last of the runs if it goes on from there.
inline void append_run(std::vector<FileRange>& runs, FileRange range) {
  if (runs.empty() || runs.back().to != range.from) runs.push_back(range);
  runs.back().to = range.to;
}

// A part of a file that lies in a data chunk. Holes and inline data have none.
struct FileExtent {
  Bytes offset = 0;  // in the file
  Bytes length = 0;
  Bytes address = 0;  // of the whole extent on the disks
  Bytes skipped = 0;  // of that extent's uncompressed data, before this part
  uint64_t generation = 0;
  bool written = true;     // or else preallocated
  Bytes whole_length = 0;  // of that extent's uncompressed data
  Bytes disk_length = 0;   // which stays taken for as long as anything refers to any part of it
  bool compressed = false;

  Bytes end() const { return offset + length; }
  Bytes on_disks() const { return compressed ? share_of(length, real(disk_length) / real(whole_length)) : length; }
  // To read any of a compressed extent is to read all of it.
  Bytes end_address() const { return address + (compressed ? disk_length : skipped + length); }
  bool has_address(Bytes read) const { return read >= address + (compressed ? 0 : skipped) && read < end_address(); }
  bool is_partly_overwritten() const { return written && length < whole_length; }
  // Where the whole extent would lie in the file.
  FileRange span() const { return {minus_or_zero(offset, skipped), offset + whole_length - skipped}; }
  FileExtent within(FileRange range) const {
    FileExtent part = *this;
    part.offset = std::clamp(range.from, offset, end());
    part.length = std::clamp(range.to, part.offset, end()) - part.offset;
    part.skipped += part.offset - offset;
    return part;
  }
  bool operator==(const FileExtent&) const = default;
};

}  // namespace tierd
