#include "steps/steering.hpp"

#include <fcntl.h>

#include "base/child.hpp"
#include "btrfs/extents.hpp"
#include "btrfs/sysfs.hpp"
#include "btrfs/trees.hpp"
#include "levers/gaps.hpp"
#include "levers/plugs.hpp"

namespace tierd {
namespace {

constexpr const char* kTooMuchToHold = "the gaps in the other chunks are most of the pool's free space";

// Takes pieces of one length. It interrupts the step once they show that no room is to be had.
class RoomSearch {
 public:
  RoomSearch(GuardedStep& guard, const Btrfs& btrfs, SpaceHold& hold, RoomTally& tally, Bytes length,
             Bytes most_plugged)
      : guard_(guard),
        hold_(hold),
        tally_(tally),
        length_(length),
        most_plugged_(most_plugged),
        sysfs_(btrfs.uuid()),
        is_striped_(geometry(sysfs_.profile(Kind::data)).striped) {
    hold_.follow_own(false);
  }

  // True if the piece is the first in a new chunk on the wanted devices.
  bool take() {
    bool has_opened = false;
    const auto allocated = [&] { return length_ > tunables::kSmallExtent ? sysfs_.allocated(Kind::data) : 0; };
    const Bytes before = allocated();
    const bool is_taken = hold_.take(length_, [&](const HeldPiece& piece) {
      // Where the new chunk is too short for a piece, find_free_extent() takes room of another size class.
      if (!piece.is_in_new_chunk && allocated() > before) return void(in_wrong_chunks_ += length_);
      has_opened = tally_.add(piece);
      in_wrong_chunks_ += piece.is_in_new_chunk && piece.chunk.start > tally_.newest ? length_ : 0;
    });
    if (!is_taken || tally_.plugged > most_plugged_) interrupt(StepEnd::missed, kTooMuchToHold);
    hold_.follow_own(true);
    // A striped chunk takes the other devices' holes along until they are closed.
    if (tally_.made_wrong_chunk && !(is_striped_ && guard_.is_raised()))
      interrupt(StepEnd::missed, guard_.is_raised() ? "a new chunk landed against the prediction" : kMadeUnfenced);
    if (in_wrong_chunks_ > tunables::kMostPlugged)
      interrupt(StepEnd::missed, "the devices have more holes than predicted");
    return has_opened;
  }

 private:
  GuardedStep& guard_;
  SpaceHold& hold_;
  RoomTally& tally_;
  const Bytes length_;
  const Bytes most_plugged_;
  const Sysfs sysfs_;
  const bool is_striped_;
  Bytes in_wrong_chunks_ = 0;
};

}  // namespace

void steer_extents(const MoveChunk& step, GuardedStep& guard, const Btrfs& btrfs) {
  const Chunk& moving = step.chunk;
  const auto extents = measure_extents(btrfs, moving, Sysfs(btrfs.uuid()).has_size_classes());
  SpaceHold& hold =
      guard.hold(btrfs, Fd(dup(kPassedDescriptor)), step.plugging.limit + moving.length + 2 * guard.own_claim);
  std::set<Bytes> anchors;  // offsets in the hold
  const auto free_room = [&](const std::function<bool(const Chunk&)>& in) {
    const auto goes = [&](const Chunk& chunk, const FileExtent& piece) {
      return in(chunk) && !anchors.contains(piece.offset);
    };
    if (free_pieces(btrfs, hold.fd(), read_chunk_map(btrfs).chunks, goes) > 0) btrfs.commit();
  };
  const auto is_wanted = [&](const Chunk& chunk) { return lies_on(chunk, step.steered_to); };
  free_room(is_wanted);

  struct Found {
    std::vector<Bytes> lengths;
    Bytes until;
  };
  std::vector<Found> found;
  for (const SizeClass size_class : kSizeClasses) {
    const ExtentLengths& own = extents[size_class];
    if (own.total == 0 || (step.small_extents_only && size_class != SizeClass::small)) continue;
    const Bytes length = std::max(own.longest, std::min(longest_write(size_class), tunables::kLongestPiece));
    RoomTally tally(moving.start, step.steered_to,
                    size_class == SizeClass::small ? 0 : own.longest + short_extent(size_class));
    RoomSearch search(guard, btrfs, hold, tally, length, step.plugging.limit);
    const Bytes unfenced = size_class == SizeClass::small ? step.plugging.unfenced : 0;
    while (tally.room < own.total) {
      if (hold.held() >= unfenced && !guard.is_raised()) guard.raise();
      if (!search.take()) continue;
      // One piece stays in each new chunk, so that it keeps its size class and is not deleted.
      hold.take(short_extent(size_class), [&](const HeldPiece& piece) { anchors.insert(piece.range.from); });
    }
    found.push_back({falling_lengths(length, own.shortest), tally.newest});
  }
  guard.lift();

  free_room([&](const Chunk& chunk) { return std::ranges::count(found, chunk.start, &Found::until) > 0; });
  for (const auto& [lengths, until] : found) {
    if (!hold_gaps(btrfs, hold, lengths, until, lengths.front())) interrupt(StepEnd::missed, kTooMuchToHold);
  }
  free_room([&](const Chunk& chunk) { return is_wanted(chunk) || chunk.start == moving.start; });
  btrfs.commit();
}

void open_write_room(const OpenChunks& step, GuardedStep& guard, const Btrfs& btrfs) {
  // Each is an anchor too, which lands in the new chunk because no older one has a gap of its length.
  constexpr BytesByClass kLengths{{tunables::kSmallExtent, 2 * MiB, 16 * MiB}};
  const Bytes length = kLengths[step.size_class];
  const RoomFiles room(btrfs, true);
  SpaceHold& hold = guard.hold(btrfs, nameless_file_for_gaps(btrfs), step.most_plugged + step.bytes);
  SpaceHold& anchors = guard.hold(btrfs, room.make(RoomFiles::Part::anchors), ~Bytes{0});
  RoomTally tally(std::nullopt, step.tier_devices);
  RoomSearch search(guard, btrfs, hold, tally, length, step.most_plugged);
  guard.raise();
  while (tally.opened() < step.count) {
    if (!search.take()) continue;
    // A deletion may have opened a gap meanwhile.
    for (std::optional<FileRange> stray = FileRange{}; stray;) {
      anchors.take(length, [&](const HeldPiece& piece) {
        stray = piece.chunk.start < tally.newest ? std::optional(piece.range) : std::nullopt;
      });
      if (stray) anchors.free(*stray);
    }
  }
}

}  // namespace tierd
