#include "btrfs/mounts.hpp"

#include <fcntl.h>
#include <libmount.h>
#include <sys/stat.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "btrfs/btrfs.hpp"
#include "btrfs/sysfs.hpp"

namespace tierd {
namespace {

constexpr const char* kMountTable = "/proc/self/mountinfo";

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

std::optional<std::string> option_of(libmnt_fs* entry, const char* name) {
  char* value = nullptr;
  size_t length = 0;
  if (mnt_fs_get_option(entry, name, &value, &length) != 0) return std::nullopt;
  return value != nullptr ? std::string(value, length) : "";
}

MountOptions options_of(libmnt_fs* entry) {
  const auto forced = option_of(entry, "compress-force");
  const std::string compression = forced.value_or(option_of(entry, "compress").value_or(""));
  return {compression.substr(0, compression.find(':')), forced.has_value(),
          option_of(entry, "nodatasum") || option_of(entry, "nodatacow"), option_of(entry, "ssd_spread").has_value()};
}

// The mounts of every filesystem. It asks none of them, since that may hang or keep one from being unmounted.
class MountTree {
 public:
  void add(int id, int parent, const std::string& path) {
    places_[id] = {parent, path};
    if (id != parent) points_.emplace(parent, path);
  }

  bool is_hidden(int id) const {
    if (points_.contains({id, places_.at(id).second})) return true;
    for (size_t depth = 0; places_.contains(id) && depth < places_.size(); ++depth) {
      const auto& [parent, path] = places_.at(id);
      for (size_t end = path.rfind('/'); end != 0 && end != std::string::npos; end = path.rfind('/', end - 1)) {
        if (points_.contains({parent, path.substr(0, end)})) return true;
      }
      id = parent;
    }
    return false;
  }

 private:
  std::map<int, std::pair<int, std::string>> places_;  // the parent and the path, by id
  std::set<std::pair<int, std::string>> points_;
};

struct Superblock {
  std::string source;
  std::vector<Mount> mounts;
  MountOptions options;
};

// By way of sysfs, which needs no permission and never gets in the way of an unmount.
std::optional<std::string> uuid_of_member(const std::string& device) {
  for (const std::string& uuid : list_directory(Sysfs::kRoot)) {
    if (!device.empty() && exists(Sysfs(uuid).path("devices/" + device))) return uuid;
  }
  return std::nullopt;
}

bool is_in_mount_table(const Mount& mount) {
  bool found = false;
  for_each_entry(mnt_table_parse_file, kMountTable,
                 [&](libmnt_fs* entry) { found |= mnt_fs_get_id(entry) == mount.id; });
  return found;
}

std::optional<std::string> find_uuid(const Superblock& superblock) {
  const std::string device = base_name(real_path(superblock.source).value_or(superblock.source));
  if (auto uuid = uuid_of_member(device)) return uuid;
  // It may just have been unmounted, and even mounted anew. Only one whose source has no such name is opened.
  if (!is_in_mount_table(superblock.mounts.front())) return std::nullopt;
  if (auto uuid = uuid_of_member(device)) return uuid;
  for (const Mount& mount : superblock.mounts) {
    if (const Fd root = open_mount(mount)) return filesystem_uuid(root.get());
  }
  return std::nullopt;
}

}  // namespace

std::vector<Filesystem> mounted_filesystems() {
  std::map<dev_t, Superblock> superblocks;
  MountTree tree;
  const bool parsed = for_each_entry(mnt_table_parse_file, kMountTable, [&](libmnt_fs* entry) {
    tree.add(mnt_fs_get_id(entry), mnt_fs_get_parent_id(entry), mnt_fs_get_target(entry));
    if (mnt_fs_match_fstype(entry, "btrfs") == 0) return;
    Superblock& superblock = superblocks[mnt_fs_get_devno(entry)];
    if (const char* source = mnt_fs_get_source(entry)) superblock.source = source;
    superblock.options = options_of(entry);
    superblock.mounts.push_back({mnt_fs_get_id(entry), mnt_fs_get_target(entry), !option_of(entry, "ro"),
                                 option_of(entry, "idmapped").has_value(),
                                 parse_number(option_of(entry, "subvolid").value_or("")).value_or(0)});
  });
  if (!parsed) throw Error(std::string("cannot read the mount table in ") + kMountTable);

  std::vector<Filesystem> found;
  for (auto& [number, superblock] : superblocks) {
    const auto is_hidden = [&](const Mount& mount) { return tree.is_hidden(mount.id); };
    if (!std::ranges::all_of(superblock.mounts, is_hidden)) std::erase_if(superblock.mounts, is_hidden);
    std::ranges::stable_sort(superblock.mounts, {}, [](const Mount& m) { return std::pair(!m.writable, m.idmapped); });
    const auto uuid = find_uuid(superblock);
    if (!uuid) continue;
    const Sysfs sysfs(*uuid);
    found.push_back({*uuid, sysfs.label(), superblock.mounts, sysfs.instance(), number, "", superblock.options});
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
