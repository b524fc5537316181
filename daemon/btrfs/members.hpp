// The devices of one filesystem, as the kernel has them.
#pragma once

#include <vector>

#include "block/block_device.hpp"
#include "btrfs/btrfs.hpp"
#include "btrfs/sysfs.hpp"

namespace tierd {

struct MemberDevice : DeviceInfo {
  bool missing = false;  // at the mount, or its block device has vanished since
  bool writable = true;
  std::optional<BlockDevice> block;
  std::optional<uint64_t> hint;  // in force, or else left on the disk by another kernel
  ErrorCounts errors;
};

// Without `btrfs`, which takes access to a mount point, it goes by their superblocks. Then only root learns more
// than the devids.
std::vector<MemberDevice> read_members(const std::string& uuid, const Btrfs* btrfs);
// Whether any is missing, or its own block device has gone. It costs far less than reading the members.
bool lacks_a_member(const Sysfs& sysfs);
// Where the kernel has no hints, adds those that another left on the disks. It may read from them.
void add_stored_hints(std::vector<MemberDevice>& members, const Btrfs& btrfs);

}  // namespace tierd
