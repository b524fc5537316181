// Estimates what a data chunk holds, from a few windows on its extents.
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

struct SampledExtent : DataExtent {
  double stands_for = 1;  // itself and those that were passed over
};

// Sets `used` and `contents`. They are exact for a chunk with few extents.
// `window_at` gives the first extents from an address on, and `usage` is asked only if some were passed over.
std::vector<SampledExtent> sample_extents(Chunk& chunk, bool size_classes,
                                          const std::function<ExtentWindow(Bytes from)>& window_at,
                                          const std::function<Bytes()>& usage);

// The pieces that tierd holds in one chunk.
struct HeldPieces {
  BytesByClass bytes;
  size_t count = 0;
  bool has_anchor = false;
};
// Makes a chunk that was just sampled look as it will once they are freed.
void discount(Chunk& chunk, const HeldPieces& held);

}  // namespace tierd
