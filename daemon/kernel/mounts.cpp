#include "kernel/mounts.hpp"

#include <fcntl.h>
#include <libmount.h>
#include <sys/stat.h>

#include <algorithm>
#include <functional>
#include <map>

#include "base/error.hpp"
#include "base/files.hpp"
#include "kernel/btrfs.hpp"
#include "kernel/sysfs.hpp"

namespace tierd {
namespace {

bool for_each_entry(int (*parse)(libmnt_table*, const char*), const char* file,
                    const std::function<void(libmnt_fs*)>& visit) {
  const std::unique_ptr<libmnt_table, decltype(&mnt_unref_table)> table(mnt_new_table(), mnt_unref_table);
  const std::unique_ptr<libmnt_iter, decltype(&mnt_free_iter)> iterator(mnt_new_iter(MNT_ITER_FORWARD), mnt_free_iter);
  if (!table || !iterator || parse(table.get(), file) != 0) return false;
  for (libmnt_fs* entry = nullptr; mnt_table_next_fs(table.get(), iterator.get(), &entry) == 0;) {
    if (mnt_fs_get_target(entry) != nullptr) visit(entry);
  }
  return true;
}

std::optional<int> mount_id_at(int directory, const char* path, int flags) {
  struct statx status {};
  if (statx(directory, path, flags | AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC, STATX_MNT_ID, &status) != 0)
    return std::nullopt;
  return (status.stx_mask & STATX_MNT_ID) != 0 ? std::optional(static_cast<int>(status.stx_mnt_id)) : std::nullopt;
}

struct Superblock {
  std::string source;
  std::vector<Mount> mounts;
};

std::optional<std::string> find_uuid(const Superblock& superblock) {
  // By way of sysfs first: that needs no permission, and never gets in the way of an unmount.
  const std::string device = base_name(real_path(superblock.source).value_or(superblock.source));
  for (const std::string& uuid : list_directory(Sysfs::kRoot)) {
    if (!device.empty() && exists(Sysfs(uuid).path("devices/" + device))) return uuid;
  }
  for (const Mount& mount : superblock.mounts) {
    if (const Fd root = open_mount(mount)) return filesystem_uuid(root.get());
  }
  return std::nullopt;
}

}  // namespace

std::vector<Filesystem> mounted_filesystems() {
  const std::string table = "/proc/self/mountinfo";
  std::map<dev_t, Superblock> superblocks;
  const bool parsed = for_each_entry(mnt_table_parse_file, table.c_str(), [&](libmnt_fs* entry) {
    if (mnt_fs_match_fstype(entry, "btrfs") == 0) return;
    Superblock& superblock = superblocks[mnt_fs_get_devno(entry)];
    if (const char* source = mnt_fs_get_source(entry)) superblock.source = source;
    const bool writable = mnt_fs_get_option(entry, "ro", nullptr, nullptr) != 0;
    const bool compresses = mnt_fs_get_option(entry, "compress", nullptr, nullptr) == 0 ||
                            mnt_fs_get_option(entry, "compress-force", nullptr, nullptr) == 0;
    superblock.mounts.push_back({mnt_fs_get_id(entry), mnt_fs_get_target(entry), writable, compresses});
  });
  if (!parsed) throw Error("cannot read the mount table in " + table);

  std::vector<Filesystem> found;
  for (auto& [number, superblock] : superblocks) {
    const auto uuid = find_uuid(superblock);
    if (!uuid) continue;
    std::ranges::stable_sort(superblock.mounts, {},
                             [](const Mount& m) { return std::pair(!m.writable, m.path.size()); });
    const Sysfs sysfs(*uuid);
    found.push_back({*uuid, sysfs.label(), superblock.mounts, sysfs.instance(), number});
  }
  std::ranges::sort(found, {}, &Filesystem::path);
  return found;
}

Filesystem mounted_filesystem(const std::string& uuid) {
  for (Filesystem& filesystem : mounted_filesystems()) {
    if (filesystem.uuid == uuid) return filesystem;
  }
  throw Error("the filesystem " + uuid + " is no longer mounted");
}

Fd open_mount(const Mount& mount) {
  Fd root(open(mount.path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (root && mount_id_at(root.get(), "", AT_EMPTY_PATH).value_or(mount.id) != mount.id) root.close();
  return root;
}

std::optional<int> mount_id_of(const std::string& path) { return mount_id_at(AT_FDCWD, path.c_str(), 0); }

std::vector<std::string> fstab_mount_points() {
  std::vector<std::string> points;
  for_each_entry(mnt_table_parse_fstab, nullptr,
                 [&](libmnt_fs* entry) { points.emplace_back(mnt_fs_get_target(entry)); });
  return points;
}

MountMonitor::MountMonitor() : monitor_(mnt_new_monitor(), mnt_unref_monitor) {
  if (!monitor_ || mnt_monitor_enable_kernel(monitor_.get(), 1) != 0) throw Error("cannot watch the mount table");
}

int MountMonitor::fd() const { return mnt_monitor_get_fd(monitor_.get()); }

void MountMonitor::drain() { mnt_monitor_event_cleanup(monitor_.get()); }

}  // namespace tierd
