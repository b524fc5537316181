#include "kernel/reserve_obstacles.hpp"

#include <fmt/format.h>
#include <linux/btrfs_tree.h>

#include "base/files.hpp"
#include "kernel/sysfs.hpp"
#include "kernel/trees.hpp"
#include "policies/model/commands.hpp"

namespace tierd {
namespace {

// The reserve's file lies in the top-level subvolume, and counts against every group above that too.
std::optional<Blocker> quota_limit(const Btrfs& btrfs, const std::string& mount, uint64_t qgroup) {
  const uint64_t level = qgroup >> BTRFS_QGROUP_LEVEL_SHIFT;
  const uint64_t number = qgroup - (level << BTRFS_QGROUP_LEVEL_SHIFT);
  const std::string folder = Sysfs(btrfs.uuid()).path(fmt::format("qgroups/{}_{}/", level, number));
  if (!exists(folder)) return std::nullopt;
  std::vector<std::string> lift;
  std::vector<std::string> restore;
  for (const auto& [file, option] : {std::pair("max_referenced", ""), {"max_exclusive", " -e"}}) {
    const Bytes limit = read_number(folder + file).value_or(0);
    if (limit == 0) continue;
    lift.push_back(command_on(fmt::format("btrfs qgroup limit{} none {}/{}", option, level, number), mount));
    restore.push_back(command_on(fmt::format("btrfs qgroup limit{} {} {}/{}", option, limit, level, number), mount));
  }
  if (!lift.empty()) {
    return Blocker{BlockerCode::quota_limit,
                   fmt::format("it would count against the limit of quota group {}/{}", level, number),
                   "Lift that limit for the migration with " + join(lift, " and ") +
                       ", and set it again afterwards with " + join(restore, " and ") + "."};
  }
  for (const uint64_t parent : parent_qgroups(btrfs, qgroup)) {
    if (auto blocker = quota_limit(btrfs, mount, parent)) return blocker;
  }
  return std::nullopt;
}

std::optional<Blocker> automatic_reclaim(const Sysfs& sysfs) {
  const std::string dynamic = sysfs.path("allocation/data/dynamic_reclaim");
  const std::string file = read_number(dynamic) > 0U ? dynamic : sysfs.path("allocation/data/bg_reclaim_threshold");
  const uint64_t value = read_number(file).value_or(0);
  if (value == 0) return std::nullopt;
  const auto set_to = [&](uint64_t number) { return command_on(fmt::format("echo {} | tee", number), file); };
  return Blocker{
      BlockerCode::reclaim, "the kernel's automatic reclaim would remove them again",
      "Switch it off for the migration with " + set_to(0) + ", and on again afterwards with " + set_to(value) + "."};
}

}  // namespace

std::optional<Blocker> obstacle_to_reserve(const Btrfs& btrfs, const std::string& mount) {
  auto quota = quota_limit(btrfs, mount, BTRFS_FS_TREE_OBJECTID);
  return quota ? quota : automatic_reclaim(Sysfs(btrfs.uuid()));
}

}  // namespace tierd
