#include "policies/levers/fence_timing.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "policies/core/tunables.hpp"

namespace tierd {

FenceTiming fence_timing(const Chunk& chunk, int misses, bool may_allocate) {
  if (chunk.kind == Kind::system) return FenceTiming::whole_move;
  const bool may_fill = misses == 0 && may_allocate;
  if (chunk.kind == Kind::metadata) return may_fill ? FenceTiming::if_room_is_short : FenceTiming::until_chunk_made;
  return may_fill && chunk.used > tunables::kBriefDataMove ? FenceTiming::while_room_is_made : FenceTiming::whole_move;
}

FenceTiming timing_for_room(const Chunk& chunk, Bytes room_in_other_chunks) {
  // Relocation also rewrites the trees that refer to the moved blocks.
  if (room_in_other_chunks > chunk.used + chunk.used / 16 + tunables::kLeastRoomUnfenced) return FenceTiming::never;
  return std::min(room_in_other_chunks, chunk.used) <= tunables::kLeastRoomUnfenced ? FenceTiming::until_chunk_made
                                                                                    : FenceTiming::while_room_is_made;
}

bool makes_chunk_beforehand(const Chunk& chunk, Bytes room_in_other_chunks, Bytes free_above_floor) {
  return chunk.kind == Kind::data && room_in_other_chunks < chunk.used &&
         free_above_floor > 2 * (chunk.length + chunk.used);
}

Seconds fence_limit(FenceTiming timing, Seconds move_estimate, int misses) {
  const bool spans_the_move = timing == FenceTiming::whole_move || timing == FenceTiming::until_chunk_made;
  return std::max(tunables::kFenceLimit, spans_the_move ? 4 * move_estimate : 0) * std::pow(2, misses);
}

Plugging plugging_for(const Layout& layout, Bytes spare, bool fence_first) {
  Bytes room = 0;
  for (const Chunk& other : layout.chunks) {
    const Contents& own = other.contents;
    // The kernel may have given a mixed chunk any class.
    room += own.small > 0 && own.small == other.used ? minus_or_zero(own.room, own.held) : 0;
    fence_first |= own.held > 0 && !is_on_ssds(layout, other);
  }
  return {spare, fence_first ? 0 : minus_or_zero(room - room / 8, tunables::kLeastSmallRoomUnfenced)};
}

bool RoomWatch::runs_out(Seconds now, Bytes room) {
  recent_.emplace_back(now, room);
  while (now - recent_.front().first > tunables::kRoomLookahead) recent_.pop_front();
  return room <= std::max(tunables::kLeastRoomUnfenced, minus_or_zero(recent_.front().second, room));
}

std::optional<Bytes> size_after_fence(Bytes original, Bytes fenced, Bytes now, Bytes capacity) {
  const Bytes change = now > fenced ? now - fenced : fenced - now;
  // People type round numbers, and a fenced size seldom is one. So the rounder of the two is what was typed.
  const bool relative = change == 0 || (change % MiB == 0 && std::countr_zero(change) > std::countr_zero(now));
  const Bytes meant = std::min(original + now - fenced, capacity);
  return relative && now != original && meant > now ? std::optional(meant) : std::nullopt;
}

}  // namespace tierd
