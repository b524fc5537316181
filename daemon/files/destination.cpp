#include "files/destination.hpp"

#include "btrfs/trees.hpp"
#include "files/plug_keeper.hpp"
#include "levers/new_chunks.hpp"
#include "policies/files/pieces.hpp"

namespace tierd {

SsdDestination::SsdDestination(const Btrfs& btrfs, Plugs& plugs, const Layout& layout, const RewriteFiles& step,
                               ChunkExperience& experience)
    : plugs_(plugs), experience_(experience) {
  BytesByClass wanted = step.most;
  // A step finishes the extent that it has begun.
  for (Bytes& amount : wanted.values) amount = std::min(amount, 2 * tunables::kRewrittenInOneStep);
  bool freed = false;
  std::vector<size_t> without_spare;
  for (const FileChunk& entry : layout.file_chunks) {
    const Chunk& chunk = *layout.chunk_at(entry.start);
    const Bytes room = std::min(entry.room, wanted[entry.size_class]);
    if (entry.claim != step.claim() || chunk.owner != entry.claim || room == 0) continue;
    wanted[entry.size_class] -= room;
    const Bytes lacking = minus_or_zero(room, entry.room - entry.releasable);
    const bool is_asleep = experience.wake(chunk.start);
    const Bytes released = lacking > 0 || is_asleep ? plugs.release(chunk, std::max<Bytes>(lacking, 1)) : 0;
    if (is_asleep && released == 0 && plugs.release_spare(chunk)) without_spare.push_back(places_.size());
    freed |= released > 0;
    places_.push_back({&chunk, entry, room, released >= room});
  }
  if (freed || !without_spare.empty()) btrfs.commit();
  for (const size_t place : without_spare) renew_spare(btrfs, plugs, *places_[place].chunk, places_[place].entry);
}

bool SsdDestination::has_room(SizeClass size_class) const {
  return std::ranges::any_of(
      places_, [&](const Place& place) { return place.entry.size_class == size_class && place.room > 0; });
}

Destination::Room SsdDestination::take_room(SizeClass size_class, Bytes length) {
  for (size_t index = 0; index < places_.size(); ++index) {
    Place& place = places_[index];
    if (place.entry.size_class != size_class) continue;
    const Bytes taken = length <= place.room ? length : round_down(place.room, tunables::kLeastUsefulRoom);
    place.room = taken == length ? place.room - taken : 0;
    if (taken > 0) return {taken, index};
  }
  return {};
}

void SsdDestination::steer(CopyFile& copy, const Room& room, Bytes /*length*/) {
  copy.follow(plugs_.anchor(*places_[room.place].chunk, copy.is_checksummed()).value());
}

bool SsdDestination::missed(const Room& room) {
  Place& place = places_[room.place];
  place.room = 0;
  ignored_ |= place.has_fresh_room;
  experience_.note_miss(place.chunk->start);
  return true;
}

HddDestination::HddDestination(const Btrfs& btrfs, Plugs& plugs, const Layout& layout, const RewriteFiles& step,
                               Bytes min_free, const std::function<bool()>& stopping)
    : btrfs_(btrfs),
      layout_(layout),
      may_span_ssds_(step.may_span_ssds),
      chunks_(layout.chunks),
      hold_(btrfs, plugs.new_stock_file(), limits_for(btrfs, min_free, btrfs.free_space(), stopping)) {
  Bytes released = 0;
  for (const FileChunk& entry : layout.file_chunks) {
    if (entry.claim == Claim::none) released += plugs.release(*layout.chunk_at(entry.start), ~Bytes{0});
  }
  if (released > 0) btrfs.commit();
}

bool HddDestination::lies_on_ssds(const FileExtent& extent) {
  return lies_on_ssds(chunk_holding_new(btrfs_, chunks_, extent.address), extent.disk_length);
}

bool HddDestination::lies_on_ssds(const Chunk& chunk, Bytes length) const {
  if (may_span_ssds_ ? !is_on_ssds(layout_, chunk) : suits_demoted_data(layout_, chunk)) return false;
  if (!is_among(layout_.chunks, chunk))
    throw Misdirected("the kernel keeps making new data chunks on the SSDs",
                      copy_class_of(length, layout_.size_classes));
  return true;
}

void HddDestination::fill_ssds(Bytes length) try {
  filled_with_.insert(length);
  if (!hold_.take_until(length, [&](const HeldPiece& piece) { return !lies_on_ssds(piece.chunk, length); }))
    throw BelowFloor();
} catch (const BelowFloor&) {
  throw Misdirected("most of the pool's free space lies on the SSDs");
}

// Compressed extents fit gaps that are too short for the hold's pieces.
bool HddDestination::keep_out_of(const CopyFile& copy) {
  if (!copy.compresses()) return false;
  for (const FileExtent& extent : copy.extents()) {
    if (lies_on_ssds(extent)) fill_ssds(extent.disk_length);
  }
  return true;
}

void HddDestination::steer(CopyFile& copy, const Room& room, Bytes length) {
  if (copy.compresses()) {
    for (const SizeClass size_class : kCopyClasses) {
      if (!filled_with_.contains(longest_extent(size_class))) fill_ssds(longest_extent(size_class));
    }
    return;
  }
  // Long pieces fill most of the room quickly, and those of this length the rest.
  const auto on_ssds = [&](const FileExtent& extent) { return lies_on_ssds(extent); };
  while (std::ranges::any_of(copy.preallocate(length), on_ssds)) {
    copy.clear();
    fill_ssds(longest_extent(copy_class_of(room.length, layout_.size_classes)));
    fill_ssds(room.length);
  }
}

}  // namespace tierd
