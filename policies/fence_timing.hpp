// When a move's fence stands. Blocks go to existing chunks first, so it is needed only when the kernel makes a new one.
#pragma once

#include <deque>

#include "policies/layout.hpp"

namespace tierd {

enum class FenceTiming {
  when_others_are_full,  // the move runs unfenced until the other chunks are nearly full; then as `until_chunk_made`
  until_chunk_made,
  while_room_is_made,  // by allocating a file as large as the data, which is deleted before the move
  whole_move,
};

// `misses` counts the earlier tries at this chunk in which the kernel made a chunk while no fence stood.
FenceTiming fence_timing(const Chunk& chunk, int misses, bool may_allocate);
// After this long the fence is lifted, whether or not it has done its work.
Seconds fence_limit(FenceTiming timing, Seconds move_estimate, int misses);

// Follows the room in the chunks that a move is filling.
class RoomWatch {
 public:
  // Whether the kernel may need a new chunk before the move could be stopped.
  bool runs_out(Seconds now, Bytes room);

 private:
  std::deque<std::pair<Seconds, Bytes>> recent_;
};

// The size to give a fenced device back, if any. `capacity` is that of the disk that now has its devid.
// A relative resize made under the fence is carried over. An absolute one is the owner's last word.
std::optional<Bytes> size_after_fence(Bytes original, Bytes fenced, Bytes now, Bytes capacity);

}  // namespace tierd
