// What a look at files has found out about their chunks. Each map has bytes on the disks, by the start of the chunk.
#pragma once

#include <algorithm>
#include <map>

#include "policies/core/units.hpp"

namespace tierd {

using BytesByChunk = std::map<Bytes, Bytes>;

// A look may see all of a chunk's share or only a part, and the next may see the same again.
inline void keep_the_greater(BytesByChunk& known, const BytesByChunk& seen) {
  for (const auto& [start, bytes] : seen) known[start] = std::max(known[start], bytes);
}

inline Bytes bytes_in(const BytesByChunk& chunks, Bytes start) {
  const auto found = chunks.find(start);
  return found == chunks.end() ? 0 : found->second;
}

struct Sightings {
  BytesByChunk to_relocate;  // misplaced, where no rewrite would be free
  BytesByChunk to_copy;      // misplaced, where one would
  BytesByChunk on_ssds;      // but not in the chunks that are kept for copies
  bool is_live = false;      // some file is being overwritten

  void add(const Sightings& later) {
    keep_the_greater(to_relocate, later.to_relocate);
    keep_the_greater(to_copy, later.to_copy);
    keep_the_greater(on_ssds, later.on_ssds);
    is_live |= later.is_live;
  }
};

}  // namespace tierd
