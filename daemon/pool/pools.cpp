#include "pool/pools.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "block/block_device.hpp"
#include "btrfs/sysfs.hpp"

namespace tierd {
namespace {

bool mounted_at(const Filesystem& filesystem, const std::string& path) {
  return std::ranges::find(filesystem.mounts, path, &Mount::path) != filesystem.mounts.end();
}

struct Located {
  size_t pool;
  const Mount* mount = nullptr;  // that holds the path, if a path was given
  std::string path;
};

template <class Test>
Located only_pool(const std::vector<Pool>& pools, const std::string& spec, Test test) {
  const auto matches = [&](const Pool& pool) { return test(pool.filesystem); };
  const auto count = std::ranges::count_if(pools, matches);
  if (count == 0) throw UsageError("no mounted btrfs filesystem has " + spec);
  if (count > 1) throw UsageError("several mounted filesystems have " + spec + "; name one by UUID=");
  return {static_cast<size_t>(std::ranges::find_if(pools, matches) - pools.begin())};
}

Located locate(const std::vector<Pool>& pools, const std::string& spec) {
  if (const auto uuid = uuid_in(spec))
    return only_pool(pools, spec, [&](const Filesystem& fs) { return fs.uuid == uuid; });
  if (lower_case(spec).starts_with("label="))
    return only_pool(pools, spec, [&](const Filesystem& fs) { return fs.label == spec.substr(6); });
  const auto path = real_path(spec);
  if (!path) throw UsageError(spec + " does not exist or cannot be reached");
  if (device_number(*path)) {
    return only_pool(pools, "the device " + spec,
                     [&](const Filesystem& fs) { return exists(Sysfs(fs.uuid).path("devices/" + base_name(*path))); });
  }
  const auto id = mount_id_of(*path);
  for (size_t index = 0; index < pools.size(); ++index) {
    for (const Mount& mount : pools[index].filesystem.mounts) {
      if (id ? mount.id == *id : mount.path == *path) return {index, &mount, *path};
    }
  }
  throw UsageError(spec + " is not on a mounted btrfs filesystem");
}

// A path that awaits a mount lies on whatever filesystem holds its mount point, and that is not the pool.
void refuse_vacant_mount_point(const Located& found, const std::vector<std::string>& mount_points) {
  if (found.mount == nullptr || found.mount->path == found.path) return;
  for (const std::string& point : mount_points) {
    if (within(found.path, point) && !within(found.mount->path, point))
      throw UsageError("nothing is mounted at " + point);
  }
}

// The commands that tierd suggests need a mount that can be written.
void name_after(Filesystem& filesystem, const Mount* mount) {
  if (mount != nullptr && mount->writable == filesystem.writable()) filesystem.named_mount = mount->path;
}

// Those in fstab are mounted in any order at a boot. One that is mounted for a while changes no name.
void name_by_fstab(Filesystem& filesystem, std::vector<std::string> mount_points) {
  std::ranges::sort(mount_points, std::greater{}, [](const std::string& path) { return std::pair(path.size(), path); });
  for (const std::string& path : mount_points) {
    const auto mount = std::ranges::find(filesystem.mounts, path, &Mount::path);
    if (mount != filesystem.mounts.end()) name_after(filesystem, &*mount);
  }
}

Located locate_listed(const std::vector<Pool>& pools, const std::string& match, const Store& store) {
  Located found = locate(pools, match);
  if (found.mount == nullptr || found.mount->path == found.path) return found;
  auto mount_points = fstab_mount_points();
  try {
    for (const auto& known : store.mount_points()) mount_points.push_back(known.first);
  } catch (const Error&) {
    mount_points.push_back(found.path);
  }
  refuse_vacant_mount_point(found, mount_points);
  if (mounted_at(pools[found.pool].filesystem, "/") || list_directory(found.path).empty()) {
    throw UsageError("nothing is mounted at " + match + "; if you mean the filesystem around it, list " +
                     found.mount->path);
  }
  return found;
}

}  // namespace

std::optional<std::string> uuid_in(const std::string& spec) {
  const std::string lowered = lower_case(spec);
  return lowered.starts_with("uuid=") ? std::optional(lowered.substr(5)) : std::nullopt;
}

Pool Pools::named(const std::string& spec) const {
  const Located found = locate(mounted, spec);
  auto mount_points = fstab_mount_points();
  for (const AbsentPool& pool : absent) mount_points.push_back(real_path(pool.match).value_or(pool.match));
  refuse_vacant_mount_point(found, mount_points);
  Pool pool = mounted[found.pool];
  name_after(pool.filesystem, found.mount);
  return pool;
}

Pools find_pools(const Config& config, const Store& store) {
  Pools pools;
  for (Filesystem& filesystem : mounted_filesystems()) {
    if (filesystem.mounts.size() > 1) name_by_fstab(filesystem, fstab_mount_points());
    pools.mounted.push_back({std::move(filesystem), config.defaults});
  }
  for (const PoolConfig& entry : config.filesystems) {
    try {
      const Located found = locate_listed(pools.mounted, entry.match, store);
      Pool& pool = pools.mounted[found.pool];
      PoolConfig renamed = entry;
      renamed.match = pool.config.match;
      if (!pool.managed) {
        pool.config = entry;
        pool.managed = true;
        name_after(pool.filesystem, found.mount);
      } else if (renamed != pool.config) {
        pool.warnings.push_back(entry.match + " is the same filesystem as " + pool.config.match +
                                ", so its settings are ignored. Merge the two entries.");
      }
    } catch (const UsageError& error) {
      pools.absent.push_back({entry.match, error.what(), entry.acknowledged});
    }
  }
  return pools;
}

void remember_mount_points(const Pools& pools, const Store& store) {
  const auto known = store.mount_points();
  std::map<std::string, std::string> added;
  for (const Pool& pool : pools.mounted) {
    if (!pool.managed || !pool.config.match.starts_with('/')) continue;
    const std::string path = real_path(pool.config.match).value_or("");
    if (mounted_at(pool.filesystem, path) && !known.contains(path)) added[path] = pool.filesystem.uuid;
  }
  store.add_mount_points(added);
}

Pool refreshed(Pool pool) {
  const Filesystem before = std::exchange(pool.filesystem, mounted_filesystem(pool.filesystem.uuid));
  if (mounted_at(pool.filesystem, before.named_mount)) pool.filesystem.named_mount = before.named_mount;
  return pool;
}

}  // namespace tierd
