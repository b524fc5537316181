#include "policies/planner/blockers.hpp"

#include <set>

#include "policies/model/commands.hpp"

namespace tierd {

std::optional<Blocker> mixed_profiles(const Layout& layout, Kind kind, const std::string& mount) {
  const Profile safest = layout.profile(kind);
  std::set<Profile> others;
  for (const Chunk& chunk : layout.chunks) {
    if (chunk.kind == kind && chunk.profile != safest) others.insert(chunk.profile);
  }
  if (others.empty()) return std::nullopt;
  return Blocker{BlockerCode::half_converted,
                 name(kind) + " is half-converted: it is " + name(safest) + ", but some chunks are " +
                     join(others, " or ", name<Profile>),
                 "To make them all " + name(safest) + ", run " + convert_command(kind, safest, mount) +
                     ". If you were converting to another profile, finish that instead."};
}

std::vector<Blocker> find_blockers(const Conditions& conditions, const Layout& layout) {
  std::vector<Blocker> found;
  const auto block = [&](bool holds, BlockerCode code, const std::string& reason, const std::string& remedy) {
    if (holds) found.push_back({code, reason, remedy});
  };
  const std::string observe = "Nothing: tierd only observes such filesystems.";
  block(conditions.read_only, BlockerCode::read_only, "the filesystem is read-only",
        "Check `dmesg` for errors; if there are none, mount it read-write.");
  block(conditions.degradation.any(), BlockerCode::degraded, conditions.degradation.text(),
        conditions.degradation.remedy(conditions.mount));
  block(conditions.zoned, BlockerCode::zoned, "the filesystem is zoned", observe);
  block(conditions.mixed_block_groups, BlockerCode::mixed, "data and metadata share mixed block groups", observe);
  block(conditions.seeded, BlockerCode::seed, "the filesystem has a seed device", observe);
  block(conditions.old_kernel, BlockerCode::old_kernel, "kernels before 5.11 have dangerous balance bugs",
        "Boot a newer kernel.");
  block(!conditions.unknown_features.empty(), BlockerCode::unknown_feature,
        "the filesystem uses what tierd does not know: " + join(conditions.unknown_features), observe);

  for (const Kind kind : kKinds) {
    if (const auto mixed = mixed_profiles(layout, kind, conditions.mount))
      block(true, BlockerCode::half_converted, mixed->reason + ", and a move would convert them", mixed->remedy);
  }
  block(!conditions.database_error.empty(), BlockerCode::database, conditions.database_error,
        "tierd tries again by itself.");
  const size_t always = found.size();
  block(!conditions.pause.empty(), BlockerCode::paused, "moves are paused " + conditions.pause,
        "Run " + command_on("tierd resume", conditions.mount) + ".");
  const std::string mount_it = "Mount the top level with `-o subvolid=5`, and run ";
  const std::string no_record = ", so tierd cannot write down there how to undo a move";
  block(conditions.top_level == TopLevel::read_only, BlockerCode::top_level,
        "the top-level subvolume is read-only" + no_record, mount_it + "`btrfs property set MOUNT ro false`.");
  block(conditions.top_level == TopLevel::immutable, BlockerCode::top_level,
        "the top-level subvolume is immutable or append-only" + no_record, mount_it + "`chattr -ia MOUNT`.");
  block(conditions.top_level == TopLevel::idmapped, BlockerCode::top_level,
        "every writable mount of it maps user IDs" + no_record, "Mount it once more, without `X-mount.idmap`.");
  block(conditions.quotas, BlockerCode::quotas,
        "quota groups are on, which can make a move take hours and freeze writers",
        "Set `mover.allow_quotas: true` in the config.");
  block(!conditions.exclusive_operation.empty(), BlockerCode::busy,
        "another exclusive operation holds the filesystem: " + conditions.exclusive_operation,
        conditions.exclusive_operation == "balance paused"
            ? "Run " + command_on("btrfs balance resume", conditions.mount) + " or " +
                  command_on("btrfs balance cancel", conditions.mount) + "."
            : "Wait for it to end.");
  for (size_t index = always; index < found.size(); ++index) found[index].only_for_moves = true;
  return found;
}

}  // namespace tierd
