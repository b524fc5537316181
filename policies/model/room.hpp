// How much fits in devices' unallocated space.
#pragma once

#include <vector>

#include "policies/model/layout.hpp"

namespace tierd {

// What the allocator can really make of it.
Bytes true_room(const Geometry& shape, std::vector<Bytes> unallocated);

// What `df` counts, which pairs the smallest devices first and so can be less. Parity is left out here, unlike there.
Bytes visible_room(const Geometry& shape, std::vector<Bytes> unallocated);

}  // namespace tierd
