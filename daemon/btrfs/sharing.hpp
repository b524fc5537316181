// Which extents of an open file a snapshot or another file refers to as well.
#pragma once

#include <vector>

#include "policies/model/file_extent.hpp"

namespace tierd {

// Only FIEMAP knows: a snapshot that shares the file's leaf adds no reference to the extent.
class SharedRanges {
 public:
  // It is quickest for offsets that go up.
  bool contains(int file, Bytes offset);

 private:
  FileRange known_{0, 0};
  std::vector<FileRange> shared_;
};

}  // namespace tierd
