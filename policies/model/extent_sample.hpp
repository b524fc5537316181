// Estimates how much of a data chunk is small extents, from a few windows on them.
// The kernel tells only how many chunks have each size class, and not which.
#pragma once

#include <functional>
#include <vector>

#include "policies/model/layout.hpp"

namespace tierd {

struct DataExtent {
  Bytes start = 0;
  Bytes length = 0;
};

struct ExtentWindow {
  std::vector<DataExtent> extents;  // by start
  bool reaches_end = false;         // of the chunk
};

// Sets `used`, `small` and `small_room`. They are exact for a chunk with few extents.
// `window_at` gives the first extents from an address on, and `usage` is asked only if some were passed over.
void sample_extents(Chunk& chunk, const std::function<ExtentWindow(Bytes from)>& window_at,
                    const std::function<Bytes()>& usage);

}  // namespace tierd
