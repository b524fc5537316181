#include "policies/files/pieces.hpp"

#include "policies/core/tunables.hpp"

namespace tierd {

SizeClass size_class_of(Bytes length, bool kernel_has_classes) {
  return kernel_has_classes && length <= tunables::kSmallExtent ? SizeClass::small : SizeClass::medium;
}

Bytes next_piece(Bytes left_of_run) {
  if (left_of_run <= tunables::kLongestPiece) return left_of_run;
  return left_of_run - tunables::kLongestPiece > tunables::kSmallExtent ? tunables::kLongestPiece
                                                                        : tunables::kLongestPiece / 2;
}

void PieceTally::add(const FileExtent& extent) {
  if (extent.offset != run_.to) {
    earlier_runs_ = total();
    run_.from = extent.offset;
  }
  run_.to = extent.end();
}

BytesByClass PieceTally::total() const {
  BytesByClass all = earlier_runs_;
  all[size_class_of(run_.to - run_.from, kernel_has_classes_)] += run_.to - run_.from;
  return all;
}

}  // namespace tierd
