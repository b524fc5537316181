// The limits beyond which snapper deletes snapshots that it would otherwise keep.
#pragma once

#include "btrfs/mounts.hpp"
#include "policies/levers/floor.hpp"

namespace tierd {

struct SnapperConfig {
  std::string subvolume;
  std::string qgroup;  // that holds its snapshots
  PruningLimits limits;
};

SnapperConfig parse_snapper_config(const std::string& text);
std::vector<SnapperConfig> snapper_configs(const Filesystem& filesystem);

}  // namespace tierd
