// New data goes to the oldest chunk of its size class that has room. So it lands on the SSDs while chunks with room
// wait there, and no older chunk on the HDDs has a gap that is not held.
#pragma once

#include <vector>

#include "policies/claims/contest.hpp"

namespace tierd {

// One chunk's worth for small extents, of which a new one is opened when it is nearly used up.
ClaimLimit keep_room_for_small_writes(Arena& arena, Claim owner, WriteRoom& room);
// The size classes take turns, so that each gets some where space is short.
void keep_room_for_all_writes(Arena& arena, std::optional<Bytes> amount, WriteRoom& room);

// Once every chunk has its owner: what is to be opened, and what is to be done about the gaps. Where there are more
// than may be held, landed data is drained into them, and then the emptiest chunks are.
void conclude_write_room(Arena& arena, Bytes free, WriteRoom& room);

// Holding the gaps of one size class, in the chunks before the one that starts at `until`.
struct GapSweep {
  SizeClass size_class;
  Bytes until = 0;
  Bytes room_there = 0;

  bool operator==(const GapSweep& other) const { return size_class == other.size_class && until == other.until; }
};
// Those of short extents come first, since they have the least to hold.
std::vector<GapSweep> gap_sweeps(const Layout& layout, const WriteRoom& room);
// All free space in the chunks on the HDDs that is not held. Unlike the samples, it is never out of date.
Bytes open_on_hdds(const Layout& layout);

}  // namespace tierd
