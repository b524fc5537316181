// How the extents of a file are cut into the pieces that are copied.
#pragma once

#include "policies/model/file_extent.hpp"
#include "policies/model/layout.hpp"

namespace tierd {

SizeClass size_class_of(Bytes length, bool kernel_has_classes);
// The length of the next piece of a run of neighbouring extents. A long run leaves no small piece behind.
Bytes next_piece(Bytes left_of_run);

// Sums up extents, given in the order of the file, by the size class in which they would be copied.
class PieceTally {
 public:
  explicit PieceTally(bool kernel_has_classes) : kernel_has_classes_(kernel_has_classes) {}

  void add(const FileExtent& extent);
  BytesByClass total() const;

 private:
  bool kernel_has_classes_;
  BytesByClass earlier_runs_;
  FileRange run_{0, 0};
};

}  // namespace tierd
