#include "files/gap_keeper.hpp"

#include "btrfs/sysfs.hpp"
#include "btrfs/trees.hpp"
#include "levers/gaps.hpp"
#include "policies/files/plugging.hpp"

namespace tierd {
namespace {

constexpr Bytes kWorthASweep = 256 * KiB;

// A little less than may stay held, so that a pool that fills need not let go of them at once.
Bytes most_to_hold(const Survey& survey) {
  const WriteRoom& room = survey.claims.room;
  const Bytes more = minus_or_zero(room.most_held - room.most_held / 8, room.gaps_held);
  return may_plug(more, minus_or_zero(survey.free_space.value_or(0), survey.floor.free)) ? more : 0;
}

}  // namespace

bool GapKeeper::has_gaps_to_hold(const Survey& survey) {
  if (!survey.layout || survey.claims.room.wanted.total() == 0) return false;
  const Bytes open = open_on_hdds(*survey.layout);
  left_open_ = std::min(left_open_, open);
  const auto sweeps = gap_sweeps(*survey.layout, survey.claims.room);
  return !sweeps.empty() && most_to_hold(survey) >= tunables::kLeastUsefulRoom &&
         (sweeps != swept_ || open > left_open_ + kWorthASweep);
}

void GapKeeper::hold(const Survey& survey, const std::function<bool()>& stopping) {
  if (!has_gaps_to_hold(survey)) return;
  swept_ = gap_sweeps(*survey.layout, survey.claims.room);
  left_open_ = open_on_hdds(*survey.layout);
  if (left_open_ < kWorthASweep) return;
  const Btrfs btrfs(survey.pool.filesystem);
  const RoomFiles room(btrfs, true);
  const Bytes sector = Sysfs(survey.uuid()).sector_size();
  const auto on_ssds = [&](const Chunk& chunk) { return is_on_ssds(*survey.layout, chunk); };
  const auto let_go_of_the_ssds = [&] {
    const Bytes freed = room.free(RoomFiles::Part::gaps, read_chunk_map(btrfs).chunks, on_ssds);
    btrfs.commit();
    return freed;
  };
  Bytes cap = most_to_hold(survey);
  try {
    for (const auto& [size_class, until, room_there] : swept_) {
      // The room in older chunks on the SSDs is held too, but only for the moment.
      Bytes passed = 0;
      for (const Chunk& chunk : survey.layout->chunks)
        passed +=
            chunk.start < until && chunk.contents.size_class == size_class && on_ssds(chunk) ? chunk.contents.gaps : 0;
      const Bytes longest = longest_write(size_class);
      const Bytes shortest = size_class == SizeClass::small || !survey.layout->size_classes
                                 ? sector
                                 : short_extent(size_class) - kStripeUnit + sector;
      SpaceHold gaps(btrfs, room.make(RoomFiles::Part::gaps),
                     limits_for(btrfs, survey.floor.free, cap + passed, stopping));
      hold_gaps(btrfs, gaps, falling_lengths(longest, shortest), until, room_there);
      const Bytes kept = minus_or_zero(gaps.held(), let_go_of_the_ssds());
      cap = minus_or_zero(cap, kept);
      left_open_ = minus_or_zero(left_open_, kept);
    }
    room.free(RoomFiles::Part::anchors, survey.layout->chunks,
              [](const Chunk& chunk) { return chunk.used > chunk.length / 2; });
    btrfs.commit();
  } catch (const BelowFloor&) {
    room.remove(RoomFiles::Part::gaps);
    btrfs.commit();
  } catch (const Interrupted&) {
    let_go_of_the_ssds();
    swept_.clear();
    throw;
  }
}

bool release_excess_gaps(const Survey& survey) {
  if (!survey.layout || !survey.pool.filesystem.writable() || survey.conditions.degradation.any()) return false;
  const WriteRoom& room = survey.claims.room;
  const auto is_held_in_vain = [&](const Chunk& chunk) {
    return room.wanted.total() == 0 && chunk.contents.held > 0 && !chunk.contents.is_anchored;
  };
  if (room.gaps_held <= room.most_held && std::ranges::none_of(survey.layout->chunks, is_held_in_vain)) return false;
  const Btrfs btrfs(survey.pool.filesystem);
  if (RoomFiles(btrfs).remove(RoomFiles::Part::gaps) == 0) return false;
  btrfs.commit();
  return true;
}

Bytes release_write_room(const Filesystem& filesystem) {
  if (!filesystem.writable()) return 0;
  const Btrfs btrfs(filesystem);
  return RoomFiles(btrfs).remove(RoomFiles::Part::anchors);
}

}  // namespace tierd
