// Finds where the bytes of files lie, and why.
#pragma once

#include <boost/icl/interval_set.hpp>

#include "demand/surveyor.hpp"
#include "policies/advice/why_not.hpp"
#include "pool/paths.hpp"

namespace tierd {

struct Findings {
  Whereabouts bytes;
  size_t files = 0;
  Bytes size = 0;
  Bytes unplaced = 0;
  double seeks = 0;
};

// For one pool, as it is now.
class Locator {
 public:
  Locator(const Pool& pool, const Paths& paths);

  // Neighbours merge, so millions of extents take little memory.
  struct Seen {
    boost::icl::interval_set<Bytes> extents;
    std::set<FileId> linked;
  };
  // Adds a regular file, but nothing that has been `seen`. False if it is none, or was seen under another name.
  bool add(FileId file, Findings& found, Seen& seen, bool is_alone);

  FileTree& tree() { return tree_; }
  std::string path_of(FileId file) { return tierd::path_of(file, tree_, survey_.pool.filesystem); }
  bool has_heat() const { return heat_.has_value(); }

 private:
  Outlook outlook(const Paths& paths) const;
  Heat heat_at(FileId file, Bytes offset, Bytes& part_size) const;

  const std::optional<HeatTable> heat_;
  Surveyor surveyor_;
  const Survey survey_;
  const Outlook outlook_;
  const Location metadata_;
  const Btrfs btrfs_;
  FileTree tree_;
  RuleFinder finder_;
};

}  // namespace tierd
