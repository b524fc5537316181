#include "levers/reserve_obstacles.hpp"

#include <fmt/format.h>
#include <linux/btrfs_tree.h>

#include "base/files.hpp"
#include "btrfs/quotas.hpp"
#include "btrfs/sysfs.hpp"
#include "policies/model/commands.hpp"

namespace tierd {
namespace {

// The reserve's file lies in the top-level subvolume, and counts against every group above that too.
std::optional<Blocker> quota_limit(const Btrfs& btrfs, const std::string& mount) {
  const auto limits = quota_limits(btrfs, BTRFS_FS_TREE_OBJECTID);
  if (limits.empty()) return std::nullopt;
  std::vector<std::string> lift;
  std::vector<std::string> restore;
  for (const QuotaLimit& entry : limits) {
    const char* command = entry.on_exclusive ? "btrfs qgroup limit -e" : "btrfs qgroup limit";
    lift.push_back(command_on(fmt::format("{} none {}", command, entry.qgroup), mount));
    restore.push_back(command_on(fmt::format("{} {} {}", command, entry.limit, entry.qgroup), mount));
  }
  return Blocker{BlockerCode::quota_limit, "it would count against the limit of quota group " + limits.front().qgroup,
                 "Lift that limit for the migration with " + join(lift, " and ") +
                     ", and set it again afterwards with " + join(restore, " and ") + "."};
}

}  // namespace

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

std::optional<Blocker> obstacle_to_reserve(const Btrfs& btrfs, const std::string& mount) {
  auto quota = quota_limit(btrfs, mount);
  return quota ? quota : automatic_reclaim(Sysfs(btrfs.uuid()));
}

}  // namespace tierd
