// The settings of a filesystem beside which no reserve may be built.
#pragma once

#include "btrfs/btrfs.hpp"
#include "btrfs/sysfs.hpp"

namespace tierd {

std::optional<Blocker> obstacle_to_reserve(const Btrfs& btrfs, const std::string& mount);

std::optional<Blocker> automatic_reclaim(const Sysfs& sysfs);

}  // namespace tierd
