#include "policies/blockers.hpp"

#include <set>

namespace tierd {

std::vector<Blocker> find_blockers(const Conditions& conditions, const Layout& layout) {
  std::vector<Blocker> found;
  const auto block = [&](bool holds, const char* code, const std::string& reason, const std::string& remedy) {
    if (holds) found.push_back({code, reason, remedy});
  };
  const std::string observe = "Nothing: tierd only observes such filesystems.";
  block(!conditions.missing.empty(), "degraded",
        "the filesystem is degraded: " + devids_text(conditions.missing) + " missing",
        "Bring the device back, or run `btrfs replace`.");
  block(conditions.read_only, "read-only", "the filesystem is read-only",
        "Check `dmesg` for errors; if there are none, mount it read-write.");
  block(conditions.zoned, "zoned", "the filesystem is zoned", observe);
  block(conditions.mixed_block_groups, "mixed", "data and metadata share mixed block groups", observe);
  block(conditions.seeded, "seed", "the filesystem has a seed device", observe);
  block(conditions.old_kernel, "old-kernel", "kernels before 5.11 have dangerous balance bugs", "Boot a newer kernel.");
  block(!conditions.unknown_features.empty(), "unknown-feature",
        "the filesystem uses what tierd does not know: " + join(conditions.unknown_features), observe);

  PerKind<std::set<Profile>> profiles;
  for (const Chunk& chunk : layout.chunks) profiles[chunk.kind].insert(chunk.profile);
  for (const Kind kind : kKinds) {
    block(profiles[kind].size() > 1, "half-converted",
          name(kind) + " is half-converted (" + join(profiles[kind], " and ", name<Profile>) +
              " profiles), and a move would convert it",
          std::string("Finish the conversion: `btrfs balance start -") + (kind == Kind::data ? "d" : "m") +
              "convert=PROFILE,soft`.");
  }
  const size_t always = found.size();
  block(!conditions.pause.empty(), "paused", "moves are paused " + conditions.pause, "Run `tierd resume`.");
  block(conditions.quotas, "quotas", "quota groups are on, which can make a move take hours and freeze writers",
        "Set `mover.allow_quotas: true`, or run `btrfs quota disable` for the migration.");
  block(!conditions.exclusive_operation.empty(), "busy",
        "another exclusive operation holds the filesystem: " + conditions.exclusive_operation,
        conditions.exclusive_operation == "balance paused" ? "Run `btrfs balance resume` or `btrfs balance cancel`."
                                                           : "Wait for it to end.");
  for (size_t index = always; index < found.size(); ++index) found[index].only_for_moves = true;
  return found;
}

}  // namespace tierd
