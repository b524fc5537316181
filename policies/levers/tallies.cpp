#include "policies/levers/tallies.hpp"

#include <bit>

namespace tierd {

bool lies_on(const Chunk& chunk, const std::vector<DevId>& devids) {
  return std::ranges::all_of(chunk.stripes,
                             [&](const Stripe& stripe) { return std::ranges::count(devids, stripe.devid) > 0; });
}

void OpeningTally::add(const HeldPiece& piece) {
  const bool is_anchor = next_is_anchor();
  const bool is_wanted = lies_on(piece.chunk, wanted_);
  overflowed_ = !opened_.empty() && piece.chunk.start > opened_.back().start && !(is_wanted && opens_more_);
  auto opened = std::ranges::find(opened_, piece.chunk.start, &Opened::start);
  // The anchors have a hold of their own, which begins after the first chunk is made.
  if (!is_wanted || (!piece.is_in_new_chunk && opened == opened_.end()) || overflowed_) {
    held_elsewhere_ += piece.length();
    made_wrong_chunk_ |= piece.is_in_new_chunk && !is_wanted;
    return;
  }
  if (opened == opened_.end()) opened = opened_.insert(opened, {piece.chunk.start, piece.chunk.length});
  opened->unplugged -= piece.length();
  append_run(is_anchor ? opened->anchors : opened->stock, piece.range);
}

bool OpeningTally::last_is_full(Bytes piece_length) const {
  // A copy of the superblock may split it.
  return overflowed_ || opened_.back().unplugged <= 2 * piece_length + MiB;
}

bool RoomTally::add(const HeldPiece& piece) {
  if (piece.chunk.start == moving_ && !piece.is_in_new_chunk) return false;
  if (!lies_on(piece.chunk, wanted_)) {
    plugged += piece.length();
    made_wrong_chunk |= piece.is_in_new_chunk;
    return false;
  }
  newest = std::max(newest, piece.chunk.start);
  const bool is_first = piece.is_in_new_chunk && opened_.insert(piece.chunk.start).second;
  room += is_first                ? piece.chunk.length - std::min(waste_, piece.chunk.length / 2)
          : piece.is_in_new_chunk ? 0
                                  : piece.length();
  return is_first;
}

std::vector<Bytes> falling_lengths(Bytes longest, Bytes shortest) {
  std::vector<Bytes> lengths;
  for (Bytes length = longest; length > shortest; length = std::bit_floor(length - 1)) lengths.push_back(length);
  lengths.push_back(shortest);
  return lengths;
}

}  // namespace tierd
