// What rewrites may still use up of quota limits and of snapper's SPACE_LIMIT. It is for one look at the files.
#pragma once

#include <set>

#include "btrfs/file_tree.hpp"
#include "btrfs/mounts.hpp"

namespace tierd {

class Headroom {
 public:
  Headroom(const Btrfs& btrfs, const Filesystem& filesystem, FileTree& tree)
      : btrfs_(btrfs), filesystem_(filesystem), tree_(tree) {}

  // Each is empty where no limit applies.
  std::optional<Bytes> of_quotas(uint64_t subvolume);
  std::optional<Bytes> of_snapshots(uint64_t subvolume);
  void charge_snapshots(uint64_t subvolume, Bytes amount);

 private:
  Bytes* snapshot_room_of(uint64_t subvolume);

  const Btrfs& btrfs_;
  const Filesystem& filesystem_;
  FileTree& tree_;
  std::map<uint64_t, std::optional<Bytes>> quotas_;     // by subvolume
  std::optional<std::map<uint64_t, Bytes>> snapshots_;  // by family
};

}  // namespace tierd
