// The btrfs filesystems in the mount table.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/fd.hpp"

struct libmnt_monitor;

namespace tierd {

struct Mount {
  int id = 0;
  std::string path;
  bool writable = false;
  bool idmapped = false;
  uint64_t subvolume = 0;  // in which its root lies
  bool operator==(const Mount&) const = default;
};

// Those that hold for every mount of a filesystem.
struct MountOptions {
  std::string compression;  // the algorithm, or empty
  bool forces_compression = false;
  bool no_checksums = false;
  bool ssd_spread = false;
  bool operator==(const MountOptions&) const = default;
};

struct Filesystem {
  std::string uuid;
  std::string label;
  // Those through which it can be changed come first, and of them the oldest. Hidden ones are left out if any is not.
  std::vector<Mount> mounts;
  uint64_t instance = 0;  // differs after each fresh mount

  dev_t number = 0;         // of the superblock, as the mount table has it
  std::string named_mount;  // by a command, the config or fstab
  MountOptions options;

  // For messages.
  const std::string& path() const { return named_mount.empty() ? mounts.front().path : named_mount; }
  bool writable() const { return mounts.front().writable; }
  bool operator==(const Filesystem&) const = default;
};

// Only what has finished mounting: sysfs shows a filesystem earlier, when touching it can crash patched kernels.
std::vector<Filesystem> mounted_filesystems();
Filesystem mounted_filesystem(const std::string& uuid);

// Empty if the mount is gone, or another one hides it.
Fd open_mount(const Mount& mount);
std::optional<int> mount_id_of(const std::string& path);
std::vector<std::string> fstab_mount_points();

class MountMonitor {
 public:
  MountMonitor();
  int fd() const;
  void drain();

 private:
  std::shared_ptr<libmnt_monitor> monitor_;
};

}  // namespace tierd
