// When a move's fence stands. Blocks go to existing chunks first, so it is needed only when the kernel makes a new one.
#pragma once

#include <deque>

#include "policies/model/layout.hpp"

namespace tierd {

// A balance that is stopped loses what it has copied, so it is stopped only when it has hardly begun.
enum class FenceTiming {
  if_room_is_short,    // one of the next three, by the room at that moment; see timing_for_room()
  never,               // the other chunks hold it all
  until_chunk_made,    // by the balance, which is then stopped and run again with no fence
  while_room_is_made,  // by filling the other chunks with a nameless file, which is deleted before the move
  whole_move,
};

// `misses` counts the moves in a row in which the kernel made a chunk while no fence stood.
FenceTiming fence_timing(const Chunk& chunk, int misses, bool may_allocate);
FenceTiming timing_for_room(const Chunk& chunk, Bytes room_in_other_chunks);
// Whether tierd makes the chunk for a data move that would otherwise make its own. The extents that called a chunk
// forth are the ones that its item may leave out, and they had better be a filler's than a user's.
bool makes_chunk_beforehand(const Chunk& chunk, Bytes room_in_other_chunks, Bytes free_above_floor);
// After this long the fence is lifted, whether or not it has done its work.
Seconds fence_limit(FenceTiming timing, Seconds move_estimate, int misses);

// How the room for a steered move is found; see RoomTally.
struct Plugging {
  Bytes limit = 0;     // of the plugs
  Bytes unfenced = 0;  // the kernel surely has room for this much in small extents, and so makes no chunk yet
};
// `spare` is the free space above the floor that the move itself does not need.
Plugging plugging_for(const Layout& layout, Bytes spare, bool fence_first);

// Follows the room in the chunks that are being filled.
class RoomWatch {
 public:
  // Whether the kernel may need a new chunk within a moment.
  bool runs_out(Seconds now, Bytes room);

 private:
  std::deque<std::pair<Seconds, Bytes>> recent_;
};

// The size to give a fenced device back, if any. `capacity` is that of the disk that now has its devid.
// A relative resize made under the fence is carried over. An absolute one is the owner's last word.
std::optional<Bytes> size_after_fence(Bytes original, Bytes fenced, Bytes now, Bytes capacity);

}  // namespace tierd
