// Finds what of a file is to move, whether tierd may rewrite it, and what that costs.
#pragma once

#include <set>

#include "files/headroom.hpp"
#include "files/rules.hpp"
#include "kernel/backrefs.hpp"
#include "kernel/sharing.hpp"
#include "policies/files/coverage.hpp"
#include "policies/files/pieces.hpp"
#include "policies/files/rewrite_contract.hpp"
#include "policies/planner/step.hpp"

namespace tierd {

struct PendingFile {
  FileId id;
  FileRange range;
  BytesByClass bytes;  // to copy
  Bytes follows = 0;   // that moves along with a file before it
  Bytes refused = 0;   // as it lies on the disks
  Hindrance refusal = Hindrance::none;
  RewriteCosts costs;
  Bytes resume_at = 0;
  int tries = 0;         // that moved nothing
  bool visited = false;  // by the last step
  bool was_attempted = false;
  Hindrance hindrance = Hindrance::none;  // to all of it
  int error = 0;
  Seconds not_before = 0;  // of uptime

  bool is_ready() const { return hindrance == Hindrance::none && bytes.total() > 0; }
  bool is_done() const { return bytes.total() + follows + refused == 0 && hindrance == Hindrance::none; }
  // Why some or all of it stays.
  Hindrance obstacle() const { return hindrance != Hindrance::none ? hindrance : refusal; }
  std::string why() const { return hindrance == Hindrance::failed ? error_text(error) : explain(obstacle()); }
  void put_off();
};

// The pool as one look at its files takes it.
struct FileView {
  const Btrfs& btrfs;
  const Filesystem& filesystem;
  const Layout& layout;
  const FileRules& rules;
  uint64_t newest;                 // extents of a later generation have not settled
  const std::set<Bytes>& renewed;  // but for these, which tierd wrote itself
};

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
  bool in_snapshots = false;
  std::set<Sharer> sharers;  // that move together, with the file itself
};

// What is looked up once for all the extents of a file.
struct InspectedFile {
  PendingFile& file;
  Inode inode;
  std::shared_ptr<Fd> opened;  // once that has been needed; empty if it has a hindrance
  SharedRanges shared;
  std::optional<std::set<Bytes>> reaching_past_end;  // addresses
};

class Inspector {
 public:
  Inspector(const FileView& view, Motive motive);

  FileTree& tree() { return tree_; }
  RuleFinder& rules() { return finder_; }
  Headroom& headroom() { return headroom_; }
  bool is_misplaced(const FileExtent& extent) const;
  // A file with nothing to move has no hindrance.
  PendingFile inspect(FileId id, FileRange range = {});
  // The same for every part of an extent. The first time, it is charged to snapper's limit.
  std::shared_ptr<const ExtentVerdict> judge(InspectedFile& subject, const FileExtent& part);
  // For reading. Negative, with the cause in the file, if it must not or cannot be opened.
  int open(InspectedFile& subject);
  bool would_be_compressed(const Inode& inode) const;

 private:
  Hindrance lasting_hindrance(FileId id, const Inode& inode);
  bool is_leased(FileId file);
  bool stays(FileId file);
  bool reaches_past_end(InspectedFile& subject, const FileExtent& part);
  ExtentFacts facts_of(InspectedFile& subject, const FileExtent& part, std::set<Sharer>& sharers);
  void count(InspectedFile& subject, const FileExtent& part, PieceTally& tally);

  const FileView view_;
  const Motive motive_;
  const RewritePurpose purpose_;
  FileTree tree_;
  RuleFinder finder_;
  Backrefs backrefs_;
  Headroom headroom_;
  std::map<Bytes, std::shared_ptr<const ExtentVerdict>> verdicts_;  // by address
  size_t sharers_remembered_ = 0;
  Coverage counted_;  // of reflinked extents
  std::set<uint64_t> leased_;
  Seconds leases_read_at_ = -1;
};

}  // namespace tierd
