// Finds what of a file is to move, and whether tierd may touch it.
#pragma once

#include <set>

#include "kernel/file_tree.hpp"
#include "policies/planner/step.hpp"

namespace tierd {

// Why a file stays where it is. It is tried again later for the last three.
enum class Hindrance { none, read_only, immutable, verity, swap, slow, leased, changing, failed };
constexpr auto names_of(Hindrance) {
  return std::array{"none", "read-only", "immutable", "verity", "swap", "slow", "leased", "changing", "failed"};
}
constexpr bool is_lasting(Hindrance hindrance) { return hindrance != Hindrance::none && hindrance < Hindrance::leased; }

struct PendingFile {
  FileId id;
  FileRange range;
  BytesByClass bytes;
  Bytes shared = 0;  // of those, with a file before it
  Bytes held_by_snapshots = 0;
  Bytes already_sent = 0;
  Bytes resume_at = 0;
  int tries = 0;         // that moved nothing
  bool visited = false;  // by the last step
  bool was_attempted = false;
  Hindrance hindrance = Hindrance::none;
  int error = 0;
  Seconds not_before = 0;  // of uptime

  bool is_ready() const { return hindrance == Hindrance::none && bytes.total() > 0; }
  std::string why() const;
};

class Inspector {
 public:
  // Extents of a generation after `newest` have not settled.
  Inspector(const Btrfs& btrfs, const Layout& layout, Motive motive, uint64_t newest)
      : btrfs_(btrfs), tree_(btrfs), layout_(layout), motive_(motive), newest_(newest) {}

  FileTree& tree() { return tree_; }
  bool is_misplaced(const FileExtent& extent) const;
  // A file with nothing to move has no hindrance.
  PendingFile inspect(FileId id, FileRange range = {});
  // For reading. Empty, with the cause in `file`, if it must not or cannot be opened.
  Fd open(PendingFile& file, const Inode& inode);

 private:
  Hindrance lasting_hindrance(FileId id, const Inode& inode);

  const Btrfs& btrfs_;
  FileTree tree_;
  const Layout& layout_;
  const Motive motive_;
  const uint64_t newest_;
  std::set<std::pair<Bytes, Bytes>> seen_;  // the address of an extent, and the offset in it
  std::set<uint64_t> leased_;
  Seconds leases_read_at_ = -1;
};

}  // namespace tierd
