#include "policies/blockers.hpp"

#include "policies/advice.hpp"
#include "policies/commands.hpp"

namespace tierd {

std::vector<Blocker> find_blockers(const Conditions& conditions, const Layout& layout) {
  std::vector<Blocker> found;
  const auto block = [&](bool holds, const char* code, const std::string& reason, const std::string& remedy) {
    if (holds) found.push_back({code, reason, remedy});
  };
  const std::string observe = "Nothing: tierd only observes such filesystems.";
  block(conditions.read_only, "read-only", "the filesystem is read-only",
        "Check `dmesg` for errors; if there are none, mount it read-write.");
  block(conditions.degradation.any(), "degraded", conditions.degradation.text(),
        conditions.degradation.remedy(conditions.mount));
  block(conditions.zoned, "zoned", "the filesystem is zoned", observe);
  block(conditions.mixed_block_groups, "mixed", "data and metadata share mixed block groups", observe);
  block(conditions.seeded, "seed", "the filesystem has a seed device", observe);
  block(conditions.old_kernel, "old-kernel", "kernels before 5.11 have dangerous balance bugs", "Boot a newer kernel.");
  block(!conditions.unknown_features.empty(), "unknown-feature",
        "the filesystem uses what tierd does not know: " + join(conditions.unknown_features), observe);

  for (const Kind kind : kKinds) {
    if (const auto mixed = mixed_profiles(layout, kind, conditions.mount))
      block(true, "half-converted", mixed->message + ", and a move would convert them", mixed->remedy);
  }
  block(!conditions.database_error.empty(), "database", conditions.database_error, "tierd tries again by itself.");
  const size_t always = found.size();
  block(!conditions.pause.empty(), "paused", "moves are paused " + conditions.pause,
        "Run " + command_on("tierd resume", conditions.mount) + ".");
  block(conditions.quotas, "quotas", "quota groups are on, which can make a move take hours and freeze writers",
        "Set `mover.allow_quotas: true` in the config.");
  block(!conditions.exclusive_operation.empty(), "busy",
        "another exclusive operation holds the filesystem: " + conditions.exclusive_operation,
        conditions.exclusive_operation == "balance paused"
            ? "Run " + command_on("btrfs balance resume", conditions.mount) + " or " +
                  command_on("btrfs balance cancel", conditions.mount) + "."
            : "Wait for it to end.");
  for (size_t index = always; index < found.size(); ++index) found[index].only_for_moves = true;
  return found;
}

}  // namespace tierd
