// Which devices hold the same bytes, and so can serve each other's reads.
#pragma once

#include <vector>

#include "policies/model/layout.hpp"

namespace tierd {

struct Mirror {
  std::vector<DevId> copies;  // in the chunk's order; one alone where the profile gives no choice
  double weight = 0;          // its share of the pool's reads
};

// Weighted by size, as a first guess.
std::vector<Mirror> mirrors_of(const Layout& layout, const std::vector<DevId>& missing);

}  // namespace tierd
