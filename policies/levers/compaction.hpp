// A stripe that leaves a device makes a hole, which attracts the next chunk and which no fence can reach.
// Compaction moves chunks into the holes of the unwanted devices, so that a fence can come further in.
#pragma once

#include <optional>
#include <vector>

#include "policies/levers/levers.hpp"

namespace tierd {

struct Compaction {
  const Chunk* chunk;
  Landing landing;
  std::vector<Stripe> aim;  // where it is to land on the unwanted devices
};

// The next of `movable` to move for the sake of a stray with this affinity. Never a data device's, for metadata's sake.
std::optional<Compaction> find_compaction(const SimulatedPool& pool, std::vector<const Chunk*> movable,
                                          Affinity affinity, Floor floor);

// A reserve takes whole stripes out of the holes, and leaves slivers that still attract shorter chunks. It reaches
// those only while every other device is fenced off, which leaves metadata no room if it needs more devices than have
// slivers. Then data chunks must leave from between the holes, so that the slivers join.
struct Joining {
  bool is_needed = false;
  std::optional<Compaction> next;  // none if it would take too much
};
// `to_move` is the metadata that is yet to reach the devices on which `stray` belongs.
Joining join_slivers(const SimulatedPool& pool, std::vector<const Chunk*> movable, const Chunk& stray, Bytes to_move);

}  // namespace tierd
