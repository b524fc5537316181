// The free space below which snapper deletes snapshots that it would otherwise keep.
#pragma once

#include "kernel/mounts.hpp"
#include "policies/units.hpp"

namespace tierd {

struct SnapperConfig {
  std::string subvolume;
  Bytes free_limit = 0;  // zero where it does not prune by free space
};

SnapperConfig parse_snapper_config(const std::string& text, Bytes filesystem_size);

// The highest of the configs on this filesystem, or zero.
Bytes snapper_free_limit(const Filesystem& filesystem, Bytes filesystem_size);

}  // namespace tierd
