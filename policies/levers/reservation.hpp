// Plans a reserve: empty data chunks that take the unallocated space which a fence cannot, or may not, take away.
#pragma once

#include "policies/levers/levers.hpp"

namespace tierd {

struct Reservation {
  SimulatedPool after;
  std::vector<Fence> fences;  // only while it is built, so that its chunks land where they help
  Bytes bytes = 0;            // of new data chunks
  size_t chunks = 0;
  Bytes smallest_chunk = GiB;
  Bytes lowest_free = 0;
};

// The smallest reserve after which fences can place `chunk`, and `to_move` more bytes if that is safe.
std::variant<Reservation, Obstacle> reserve_for(const SimulatedPool& pool, const Chunk& chunk, Bytes to_move,
                                                Floor floor);

}  // namespace tierd
