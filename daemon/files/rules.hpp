// Which files are chosen for the SSDs, and which are kept off them. The nearest listed folder above a file decides.
#pragma once

#include <climits>

#include "btrfs/file_tree.hpp"
#include "pool/pools.hpp"

namespace tierd {

// No path reaches deeper. A user could otherwise make each climb cost as much as they like.
inline constexpr size_t kDeepestFolder = PATH_MAX / 2;

enum class Rule { none, slow, chosen };  // of a file's several names, the later wins

class FileRules {
 public:
  FileRules() = default;
  // From `data.fast` and `data.slow`. A path that cannot be used adds a warning.
  FileRules(const Pool& pool, std::vector<std::string>& warnings);

  // Throws a UsageError unless the absolute path leads to a file or folder of this filesystem with no link on the way.
  FileId add(const Filesystem& filesystem, const std::string& path, Rule rule);
  void drop(Rule rule);

  const std::map<FileId, Rule>& listed() const { return listed_; }
  size_t missing_fast_paths() const { return missing_fast_paths_; }
  bool operator==(const FileRules&) const = default;

 private:
  void add_listed(const Pool& pool, const std::string& listed, Rule rule);

  std::map<FileId, Rule> listed_;
  size_t missing_fast_paths_ = 0;
};

// It remembers the folders that it has climbed, so it is for one look at the files.
class RuleFinder {
 public:
  RuleFinder(const FileRules& rules, FileTree& tree) : rules_(rules), tree_(tree) {}
  Rule rule_of(FileId file);

 private:
  Rule rule_of_folder(FileId folder);

  const FileRules& rules_;
  FileTree& tree_;
  std::map<FileId, Rule> folders_;
};

// Whether `data.fast` lists any of these absolute paths, or anything above or beneath them.
bool overlaps_fast(const Pool& pool, const std::vector<std::string>& paths);

// By way of a mount that shows it, or else from the top level. Only root may be told.
std::string path_of(FileId file, FileTree& tree, const Filesystem& filesystem);

}  // namespace tierd
