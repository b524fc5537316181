// Finds what of a file is to move, whether tierd may rewrite it, and what that costs.
#pragma once

#include <set>

#include "btrfs/backrefs.hpp"
#include "btrfs/sharing.hpp"
#include "files/headroom.hpp"
#include "files/rules.hpp"
#include "policies/files/coverage.hpp"
#include "policies/files/pending_files.hpp"
#include "policies/files/pieces.hpp"
#include "policies/files/rewrite_contract.hpp"
#include "policies/files/sightings.hpp"

namespace tierd {

// The pool as one look at its files takes it.
struct FileView {
  const Btrfs& btrfs;
  const Filesystem& filesystem;
  const Layout& layout;
  const FileRules& rules;
  uint64_t newest;                 // extents of a later generation have not settled
  const std::set<Bytes>& renewed;  // but for these, which tierd wrote itself
  std::set<Bytes> unserved;        // starts of the chunks that cannot be relocated
  bool relocates_all = false;      // since nothing may be rewritten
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
  // Of the files that were inspected since the last call.
  Sightings take_sightings() { return std::exchange(sightings_, {}); }
  bool would_be_compressed(const Inode& inode) const;

 private:
  Hindrance lasting_hindrance(FileId id, const Inode& inode);
  bool may_relocate(const FileExtent& extent) const;
  void sight(BytesByChunk& chunks, const FileExtent& extent) const;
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
  Sightings sightings_;
  std::set<uint64_t> leased_;
  Seconds leases_read_at_ = -1;
};

}  // namespace tierd
