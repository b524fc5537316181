// The limits beyond which snapper deletes snapshots that it would otherwise keep.
#pragma once

#include "kernel/mounts.hpp"
#include "policies/units.hpp"

namespace tierd {

struct SnapperConfig {
  std::string subvolume;
  Bytes free_limit = 0;               // zero where it does not prune by free space
  std::string qgroup;                 // that holds its snapshots
  std::optional<double> space_share;  // of the filesystem's size, which they may take
};

SnapperConfig parse_snapper_config(const std::string& text, Bytes filesystem_size);

// What `df` must show for no config on this filesystem to prune. Zero where there is no such limit.
struct SnapperLimits {
  Bytes free = 0;
  Bytes size = 0;
};
SnapperLimits snapper_limits(const Filesystem& filesystem, Bytes filesystem_size);

}  // namespace tierd
