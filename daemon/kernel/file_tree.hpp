// Files as the trees of their subvolumes have them. Nothing is opened, so no link is followed, no other mount is
// entered, no lease is broken and no access time changes. It needs root, and may read from the disks.
// Sizes and the entries of folders can lag until the next commit.
#pragma once

#include <functional>
#include <map>

#include "kernel/btrfs.hpp"
#include "policies/model/file_extent.hpp"

namespace tierd {

inline constexpr uint64_t kTopLevelSubvolume = 5;
inline constexpr uint64_t kRootFolderInode = 256;

struct Inode {
  uint64_t generation = 0;
  uint32_t mode = 0;
  Bytes size = 0;
  bool checksummed = true;
  bool no_cow = false;
  bool immutable = false;  // or append-only
  bool verity = false;
};

struct Link {
  FileId folder;
  std::string name;
};

struct Subvolume {
  std::optional<Link> link;
  bool read_only = false;
  uint64_t newest_snapshot = 0;  // the generation up to which another subvolume may share its extents
  uint64_t newest_read_only_snapshot = 0;
  uint64_t family = 0;  // the same for a subvolume and its snapshots, which keep its inode numbers
};

struct FolderEntry {
  FileId file;  // for a subvolume, its root folder
  bool is_folder = false;
  uint64_t generation = 0;  // in which it got this name
};

class FileTree {
 public:
  explicit FileTree(const Btrfs& btrfs) : btrfs_(btrfs) {}

  std::optional<Inode> inode(FileId file) const;
  // Those that reach into the range, cut to it. It stops early once `visit` returns false.
  void visit_extents(FileId file, FileRange range, const std::function<bool(const FileExtent&)>& visit) const;
  // The regular files and folders in it.
  void visit_entries(FileId folder, const std::function<void(const FolderEntry&)>& visit);
  std::vector<Link> links(FileId file);
  // Read once, when they are first asked for.
  const std::map<uint64_t, Subvolume>& subvolumes();

  struct ChangeVisitor {
    std::function<void(uint64_t inode, const FileExtent&)> extent;  // also some that have not changed
    std::function<void(FileId folder, const FolderEntry&)> entry;
  };
  // What has changed in this generation or later. It reads no other leaves.
  void visit_changes(uint64_t subvolume, uint64_t generation, const ChangeVisitor& visit);

 private:
  std::optional<FolderEntry> entry_in(FileId folder, std::string_view item);

  const Btrfs& btrfs_;
  std::map<uint64_t, Subvolume> subvolumes_;
};

// Of an inode in the same subvolume as the open folder.
FileId file_id_of(int folder, uint64_t inode);

}  // namespace tierd
