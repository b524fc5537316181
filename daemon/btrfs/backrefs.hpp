// From an extent to its files, by the back references in the extent tree. LOGICAL_INO does the same, but can loop in
// the kernel beside a clone of that extent. It needs root, and may read from the disks.
// References can lag until the next commit, so a holder may be missed. None is ever made up.
#pragma once

#include <memory>
#include <set>

#include "btrfs/file_tree.hpp"

namespace tierd {

// One file extent item that points at the extent.
struct ExtentHolder {
  FileId file;
  FileExtent part;
};

struct ExtentItem {
  Bytes start = 0;
  Bytes length = 0;
  uint64_t refs = 0;  // a leaf that snapshots share counts once
};

class Backrefs {
 public:
  // A file that may hold an extent, in this subvolume or in a relative.
  struct Lead {
    FileId file;
    Bytes origin = 0;  // where the extent would begin in the file; below zero it wraps
  };
  // What has been read from the devices. It holds no descriptor, and may be kept for a later look at the same pool.
  struct Cache {
    std::vector<Chunk> metadata_chunks;
    std::map<Bytes, std::multimap<Bytes, Lead>> leaves;  // by their own address, then by the extent's
    size_t leads = 0;
  };

  // For one look at the pool. It opens the devices only once it needs a leaf.
  Backrefs(const Btrfs& btrfs, FileTree& tree, std::shared_ptr<Cache> cache = std::make_shared<Cache>())
      : btrfs_(btrfs), tree_(tree), cache_(std::move(cache)) {}

  std::optional<ExtentItem> item_at(Bytes start);
  std::optional<ExtentItem> item_covering(Bytes address);
  // Every item of every file in a writable subvolume that points at the extent, checked against the file's own tree.
  // With `except`, those that have its inode number in its family of subvolumes are left out.
  std::vector<ExtentHolder> writable_holders(Bytes start, std::optional<FileId> except = {});
  // The items through which an address may have been read. Of a file and its snapshots only one is given: in a
  // `preferred` subvolume, or else the oldest. Read-only ones are given only if no other holds the address.
  std::vector<ExtentHolder> readers_of(Bytes address, const std::set<uint64_t>& preferred);

 private:
  struct Refs {
    Bytes length = 0;
    std::vector<Lead> leads;     // of a tree block, they give only the subvolume
    std::vector<Bytes> parents;  // the tree blocks that point at it
  };
  struct Relative {
    uint64_t id;
    uint64_t family;
    bool is_orphan;  // its family stems from a deleted subvolume, and so perhaps from any older one

    bool may_share_with(const std::map<uint64_t, uint64_t>& roots) const;
  };
  // For each inode number and origin, the oldest subvolume that was named in each family.
  using Suspects = std::map<std::pair<uint64_t, Bytes>, std::map<uint64_t, uint64_t>>;

  Refs refs_of(Bytes start) const;
  uint64_t family_of(uint64_t subvolume);
  const std::vector<Relative>& relatives(bool read_only);
  bool may_be_writable(Bytes block, int depth = 0);
  void add(Suspects& suspects, const Lead& lead);
  void add_leaf(Suspects& suspects, Bytes leaf, Bytes start);
  std::multimap<Bytes, Lead> read_leaf(Bytes leaf, Bytes start);
  void open_devices();
  std::vector<ExtentHolder> parts_in(const Lead& lead, Bytes start, Bytes length) const;
  std::vector<ExtentHolder> covering(const Suspects& suspects, const ExtentItem& item, Bytes address,
                                     std::vector<Relative> relatives, const std::set<uint64_t>& preferred);

  const Btrfs& btrfs_;
  FileTree& tree_;
  std::shared_ptr<Cache> cache_;
  std::map<bool, std::vector<Relative>> relatives_;
  std::map<Bytes, bool> writable_blocks_;
  std::map<DevId, Fd> devices_;
  Bytes leaf_size_ = 0;  // known once the devices are open
  bool has_fresh_chunks_ = false;
};

}  // namespace tierd
