// The sysfs files that only patched kernels have.
#pragma once

#include <map>

#include "btrfs/sysfs.hpp"

namespace tierd {

bool has_hints(const Sysfs& sysfs);
// An unmerged variant, with meanings that tierd does not know.
bool has_other_hint_file(const Sysfs& sysfs);
std::optional<uint64_t> read_hint(const Sysfs& sysfs, DevId id);
// Only for a filesystem in the mount table: during the mount it crashes older series.
void write_hint(const Sysfs& sysfs, DevId id, Role role);

// By key. One that repeats has its section's name in front, as in "health_avg".
using ReadStats = std::map<std::string, int64_t>;
ReadStats parse_read_stats(std::string_view text);
ReadStats read_stats(const Sysfs& sysfs, DevId id);

}  // namespace tierd
