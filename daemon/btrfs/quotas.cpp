#include "btrfs/quotas.hpp"

#include <fmt/format.h>
#include <linux/btrfs_tree.h>

#include "base/files.hpp"
#include "btrfs/sysfs.hpp"
#include "btrfs/trees.hpp"

namespace tierd {

std::vector<QuotaLimit> quota_limits(const Btrfs& btrfs, uint64_t subvolume) {
  std::vector<QuotaLimit> limits;
  std::vector<uint64_t> groups{subvolume};
  for (size_t index = 0; index < groups.size(); ++index) {
    const uint64_t level = groups[index] >> BTRFS_QGROUP_LEVEL_SHIFT;
    const uint64_t number = groups[index] - (level << BTRFS_QGROUP_LEVEL_SHIFT);
    const std::string folder = Sysfs(btrfs.uuid()).path(fmt::format("qgroups/{}_{}/", level, number));
    if (!exists(folder)) continue;
    const auto figure = [&](const std::string& file) { return read_number(folder + file).value_or(0); };
    for (const std::string measure : {"referenced", "exclusive"}) {
      if (const Bytes limit = figure("max_" + measure); limit > 0) {
        limits.push_back({fmt::format("{}/{}", level, number), measure == "exclusive", limit,
                          figure(measure) + figure("rsv_data") + figure("rsv_meta_pertrans")});
      }
    }
    for (const uint64_t parent : parent_qgroups(btrfs, groups[index])) {
      if (std::ranges::count(groups, parent) == 0) groups.push_back(parent);
    }
  }
  return limits;
}

bool has_simple_quotas(const std::string& uuid) { return read_line(Sysfs(uuid).path("qgroups/mode")) == "squota"; }

}  // namespace tierd
