// The floor that keeps a fence from making snapper delete snapshots which it would otherwise keep.
#pragma once

#include "policies/model/simulated_pool.hpp"

namespace tierd {

// What one of snapper's configs prunes by.
struct PruningLimits {
  Bytes free = 0;                     // FREE_LIMIT, where that is a size
  double free_share = 0;              // or where it is a share of the filesystem
  std::optional<double> space_share;  // SPACE_LIMIT, where that is a share and a quota group measures it
  Bytes held_by_snapshots = 0;
  std::optional<Bytes> space;  // SPACE_LIMIT, where that is a size
};

// What `df` shows now, perhaps under a fence, and the sum of the devices' sizes at that moment.
struct DiskFree {
  Bytes free = 0;
  Bytes size = 0;
  Bytes device_sizes = 0;
};

Floor floor_for(const Layout& layout, Bytes min_free, const std::vector<PruningLimits>& configs, const DiskFree& shown);

}  // namespace tierd
