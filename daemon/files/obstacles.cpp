#include "files/obstacles.hpp"

#include "btrfs/handles.hpp"
#include "btrfs/quotas.hpp"
#include "files/rules.hpp"
#include "host/other_jobs.hpp"
#include "levers/plugs.hpp"
#include "levers/reserve_obstacles.hpp"
#include "policies/model/commands.hpp"

namespace tierd {
namespace {

std::optional<FileObstacle> trouble_with_home(const Filesystem& filesystem, const Btrfs& btrfs) {
  const Plugs plugs(btrfs, Plugs::Access::read);
  FileTree tree(btrfs);
  const auto home_path = [&] {
    const std::string top = path_of({kTopLevelSubvolume, kRootFolderInode}, tree, filesystem);
    return (top == "/" ? "" : top) + "/" + kHomeName;
  };
  if (plugs.name_is_taken())
    return FileObstacle{home_path() + " is not tierd's, and tierd needs that name for a subvolume", "Rename it."};
  if (plugs.home() < 0) return std::nullopt;
  if (why_not_writable(plugs.home()) != TopLevel::writable) {
    return FileObstacle{"tierd's own subvolume " + home_path() + " is read-only or immutable",
                        "Make it writable again. It holds no data of yours."};
  }
  const uint64_t home = file_id_of(plugs.home(), 0).subvolume;
  if (tree.last_snapshot(home) == 0) return std::nullopt;
  for (const auto& [id, subvolume] : tree.subvolumes()) {
    if (id == home || subvolume.family != tree.subvolume(home).family) continue;
    return FileObstacle{"a snapshot of " + home_path() + " holds the room that tierd has kept for files",
                        "It holds no data of yours. Delete it with " +
                            command_on("btrfs subvolume delete -i " + std::to_string(id), filesystem.path()) +
                            ", and leave " + kHomeName + " out of your snapshots."};
  }
  return std::nullopt;
}

}  // namespace

std::optional<FileObstacle> obstacle_to_write_room(const PoolFacts& facts, const Btrfs& btrfs) {
  if (btrfs.options().ssd_spread) {
    return FileObstacle{
        "the pool is mounted with `ssd_spread`, under which the kernel does not fill chunks in their order",
        "Take that option out, and mount the pool anew."};
  }
  if (automatic_reclaim(Sysfs(facts.uuid()))) {
    return FileObstacle{"the kernel's automatic reclaim would remove the empty chunks",
                        "Set `bg_reclaim_threshold` and `dynamic_reclaim` to 0 in " +
                            Sysfs(facts.uuid()).path("allocation/data") + "."};
  }
  return trouble_with_home(facts.pool.filesystem, btrfs);
}

std::optional<FileObstacle> obstacle_to_rewriting(const PoolFacts& facts, const Btrfs& btrfs, bool has_work,
                                                  bool demotes) {
  if (has_simple_quotas(facts.uuid())) {
    return FileObstacle{"simple quotas would charge a copy to tierd, and no longer to the file's subvolume",
                        "Files are copied only with full quota groups, or with none.", true};
  }
  if (btrfs.options().ssd_spread && !demotes) {
    return FileObstacle{"the pool is mounted with `ssd_spread`, under which the kernel ignores where a copy should go",
                        "Take that option out, and mount the pool anew."};
  }
  if (auto trouble = trouble_with_home(facts.pool.filesystem, btrfs)) return trouble;
  const bool allowed = facts.pool.config.data && facts.pool.config.data->allow_deduplicators;
  const std::string program = has_work && !allowed ? running_deduplicator(facts.uuid()) : "";
  if (program.empty()) return std::nullopt;
  return FileObstacle{program + " is running, and its lookups can hang the kernel beside a rewrite",
                      "Stop it for now, or accept the risk with `data.allow_deduplicators: true`.", true};
}

}  // namespace tierd
