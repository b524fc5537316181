// The settings of a filesystem beside which no reserve may be built.
#pragma once

#include "btrfs/btrfs.hpp"

namespace tierd {

std::optional<Blocker> obstacle_to_reserve(const Btrfs& btrfs, const std::string& mount);

}  // namespace tierd
