// Files as the trees of their subvolumes have them. Nothing is opened, so no link is followed, no other mount is
// entered, no lease is broken and no access time changes. It needs root, and may read from the disks.
// Sizes and the entries of folders can lag until the next commit.
#pragma once

#include <functional>
#include <map>

#include "btrfs/btrfs.hpp"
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
  bool preallocated = false;  // at any time
  bool compress = false;      // by `chattr +c` or the property
  bool no_compress = false;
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
  uint64_t last_snapshot = 0;  // also one that has been deleted, or that a balance took
  uint64_t family = 0;         // the same for a subvolume and its snapshots, which keep its inode numbers
};

struct FolderEntry {
  FileId file;  // for a subvolume, its root folder
  bool is_folder = false;
  uint64_t generation = 0;  // in which it got this name
  size_t depth = 0;         // in a walk, beneath its top
};

class FileTree {
 public:
  explicit FileTree(const Btrfs& btrfs) : btrfs_(btrfs) {}

  std::optional<Inode> inode(FileId file) const;
  // Those that reach into the range, cut to it. It stops early once `visit` returns false.
  void visit_extents(FileId file, FileRange range, const std::function<bool(const FileExtent&)>& visit) const;
  // Some of the regular files and folders in it from an index on, or until `visit` returns false. Returns the index at
  // which to go on, unless it has reached the end.
  std::optional<uint64_t> visit_entries(FileId folder, uint64_t from,
                                        const std::function<bool(const FolderEntry&)>& visit);
  std::vector<Link> links(FileId file);
  // Read once, when they are first asked for.
  const std::map<uint64_t, Subvolume>& subvolumes();
  const Subvolume& subvolume(uint64_t id);           // blank if it is not among them
  uint64_t last_snapshot(uint64_t subvolume) const;  // as it is now

  struct ChangeVisitor {
    std::function<void(uint64_t inode, const FileExtent&)> extent;  // also some that have not changed
    std::function<void(FileId folder, const FolderEntry&)> entry;
    std::function<void(uint64_t inode)> name;  // likewise; a rename changes it at once, and the entries only later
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
