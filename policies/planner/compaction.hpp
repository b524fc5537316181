// A stripe that leaves a device makes a hole, which attracts the next chunk and which no fence can reach.
// Compaction moves chunks into the holes of the unwanted devices, so that a fence can come further in.
#pragma once

#include <optional>
#include <vector>

#include "policies/planner/levers.hpp"

namespace tierd {

struct Compaction {
  const Chunk* chunk;
  Landing landing;
  std::vector<Stripe> aim;  // where it is to land on the unwanted devices
};

// The next of `movable` to move for the sake of a stray with this label. Never a data device's, for metadata's sake.
std::optional<Compaction> find_compaction(const SimulatedPool& pool, std::vector<const Chunk*> movable, Label label,
                                          Floor floor);

}  // namespace tierd
