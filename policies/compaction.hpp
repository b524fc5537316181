// A stripe that leaves a device makes a hole, which attracts the next chunk and which no fence can reach.
// Compaction moves chunks into the holes of the unwanted devices, so that a fence can come further in.
#pragma once

#include <optional>
#include <vector>

#include "policies/levers.hpp"

namespace tierd {

struct Compaction {
  const Chunk* chunk;
  Steering steering;
  std::vector<Stripe> aim;  // where it is to land on the unwanted devices
};

// The next of `movable` to move for the sake of a stray of this kind. Never a data device's, for metadata's sake.
std::optional<Compaction> find_compaction(const Scene& scene, std::vector<const Chunk*> movable, Kind stray_kind,
                                          Floor floor);

}  // namespace tierd
