// How the extents of a file are cut into the pieces that are copied.
#pragma once

#include <deque>
#include <memory>
#include <set>

#include "policies/files/hindrance.hpp"
#include "policies/model/file_extent.hpp"
#include "policies/model/layout.hpp"

namespace tierd {

// A file that refers to an extent. A reflink may do so at other offsets, or several times.
struct Sharer {
  FileId file;
  int64_t origin = 0;  // where the extent's first byte would lie in it

  static Sharer of(FileId file, const FileExtent& part) {
    return {file, static_cast<int64_t>(part.offset - part.skipped)};
  }
  auto operator<=>(const Sharer&) const = default;
};

struct ExtentVerdict {
  Hindrance hindrance = Hindrance::none;
  bool relocates = false;  // with its chunk, and so is not rewritten
  bool in_snapshots = false;
  std::set<Sharer> sharers;  // that move together, with the file itself
};

struct Part : FileExtent {
  std::shared_ptr<const ExtentVerdict> verdict;
};
using Parts = std::deque<Part>;  // in the order of the file

// Of the next piece: neighbours that are all written, or all preallocated.
Bytes next_piece(const Parts& parts);
std::vector<Part> take_piece(Parts& parts, Bytes length);
// The ranges of a sharer's extent that still hold the piece's data. That lies `shift` further on in the sharer.
void add_unchanged(std::vector<FileRange>& ranges, const std::vector<Part>& piece, const FileExtent& now,
                   int64_t shift);
inline Bytes shifted(Bytes offset, int64_t shift) {
  return static_cast<Bytes>(std::max<int64_t>(static_cast<int64_t>(offset) + shift, 0));
}

SizeClass copy_class_of(Bytes length, bool kernel_has_classes);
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
