#include "policies/claims/write_room.hpp"

#include <algorithm>
#include <utility>

#include "policies/claims/goal.hpp"

namespace tierd {
namespace {

struct Gaps {
  BytesByClass bytes;
  Bytes count = 0;

  // They are held only up to a little less, so that a pool that fills need not let go of them at once.
  bool exceed(Bytes most_held) const {
    return bytes.total() > most_held - most_held / 8 || count > tunables::kMostGapsHeld;
  }
  void close(SizeClass size_class, Bytes amount) {
    amount = std::min(amount, bytes[size_class]);
    count -= share_of(count, real(amount) / real(bytes.total() + 1));
    bytes[size_class] -= amount;
  }
};

void close_gaps(Arena& arena, Gaps gaps, WriteRoom& room) {
  Layout& layout = arena.layout;
  for (const auto& leaver : arena.ledger.leavers())
    gaps.close(leaver.chunk->contents.size_class.value_or(SizeClass::large), leaver.chunk->used);
  std::vector<const Chunk*> sparse;
  ByClass<const Chunk*> newest;
  for (Chunk& chunk : layout.chunks) {
    const auto size_class = chunk.contents.size_class;
    if (!size_class || layout.file_chunk_at(chunk.start) != nullptr) continue;
    if (chunk.owner == Claim::chance && is_on_ssds(layout, chunk) && gaps.exceed(room.most_held) &&
        gaps.bytes[*size_class] >= chunk.used) {
      arena.ledger.give_up(chunk);
      gaps.close(*size_class, chunk.used);
    }
    if (chunk.target != Tier::hdd || cost(layout, chunk) != kWanted) continue;
    // The newest is where any rest of a compaction ends, so it would move for ever.
    const Chunk* older = std::exchange(newest[*size_class], &chunk);
    if (older != nullptr && older->contents.gaps >= older->length / 16) sparse.push_back(older);
  }
  std::ranges::stable_sort(sparse, {}, &Chunk::used);
  for (const Chunk* chunk : sparse) {
    const SizeClass size_class = *chunk->contents.size_class;
    if (!gaps.exceed(room.most_held) || gaps.bytes[size_class] < chunk->used + chunk->contents.gaps) continue;
    gaps.close(size_class, chunk->used + chunk->contents.gaps);
    room.to_compact.push_back(chunk->start);
    room.compaction += chunk->used;
  }
}

}  // namespace

Bytes WriteRoom::least_ready() const {
  std::optional<Bytes> least;
  for (const SizeClass size_class : kSizeClasses) {
    if (wanted[size_class] > 0) least = std::min(least.value_or(ready[size_class]), ready[size_class]);
  }
  return least.value_or(0);
}

double WriteRoom::share_that_lands() const {
  const Bytes burst = std::ranges::max(wanted.values);
  return burst == 0 ? 0 : 1 - std::min(1.0, real(minus_or_zero(gaps, most_held)) / real(burst));
}

ClaimLimit keep_room_for_small_writes(Arena& arena, Claim owner, WriteRoom& room) {
  const SizeClass size_class = arena.layout.size_classes ? SizeClass::small : SizeClass::medium;
  const Bytes amount = share_of(arena.ledger.chunk_length(), 1 - tunables::kLeastOpenRoom);
  room.wanted[size_class] = amount;
  return arena.ledger.keep_open(owner, size_class, amount);
}

void keep_room_for_all_writes(Arena& arena, std::optional<Bytes> amount, WriteRoom& room) {
  SsdLedger& ledger = arena.ledger;
  const Bytes length = ledger.chunk_length();
  const Bytes wanted = amount.value_or(std::max(
      usable_in_new_chunk(length, SizeClass::large),
      std::min(share_of(ledger.capacity(), tunables::kWriteRoomShareOfSsds), tunables::kMostAutomaticWriteRoom)));
  const auto classes = arena.layout.size_classes ? std::vector{SizeClass::large, SizeClass::medium, SizeClass::small}
                                                 : std::vector{SizeClass::medium};
  for (const SizeClass size_class : classes) room.wanted[size_class] = std::max(room.wanted[size_class], wanted);
  if (arena.writes_left == 0) room.limit = ClaimLimit::daily_writes;
  for (Bytes level = 0; level < wanted && room.limit == ClaimLimit::none;) {
    level = std::min(wanted, level + length / 2);
    for (const SizeClass size_class : classes)
      room.limit = std::max(room.limit, ledger.keep_open(Claim::writes, size_class, level));
  }
}

void conclude_write_room(Arena& arena, Bytes free, WriteRoom& room) {
  Layout& layout = arena.layout;
  if (room.wanted.total() == 0) return;
  Gaps gaps;
  Bytes anchors = 0;
  BytesByClass left;
  for (const Chunk& chunk : layout.chunks) {
    const Contents& own = chunk.contents;
    if (!own.size_class) continue;
    if (offers_room(layout, chunk)) left[*own.size_class] += own.room;
    (is_on_ssds(layout, chunk) ? anchors : room.gaps_held) += own.held;
    if (is_on_ssds(layout, chunk) || room.wanted[*own.size_class] == 0) continue;
    gaps.bytes[*own.size_class] += own.gaps;
    gaps.count += own.gap_count;
  }
  room.gaps = gaps.bytes.total();
  const bool is_spent = room.limit == ClaimLimit::daily_writes;
  room.most_held = is_spent ? 0 : minus_or_zero(share_of(free, tunables::kShareHeldInGaps), anchors);
  if (room.configured && !is_spent && room.limit != ClaimLimit::too_few_ssds && room.limit != ClaimLimit::dup)
    close_gaps(arena, gaps, room);
  for (const auto& leaver : arena.ledger.leavers()) {
    if (leaver.chunk->target != Tier::hdd) continue;
    room.to_drain += leaver.chunk->used;
    ++room.chunks_to_drain;
  }

  room.ready.add(open_room_on_ssds(layout));
  const Bytes least = share_of(arena.ledger.chunk_length(), tunables::kLeastOpenRoom);
  for (const SizeClass size_class : kSizeClasses) {
    const Bytes kept = arena.ledger.kept_open()[size_class];
    room.has_run_out |= kept > 0 && left[size_class] < tunables::kLeastUsefulRoom;
    const Bytes low = room.configured ? kept : least;
    if (room.ready[size_class] < low && !is_spent)
      room.to_open[size_class] = minus_or_zero(kept, room.ready[size_class]);
  }
}

std::vector<GapSweep> gap_sweeps(const Layout& layout, const WriteRoom& room) {
  std::vector<GapSweep> sweeps;
  for (const SizeClass size_class : kSizeClasses) {
    std::optional<GapSweep> sweep;
    bool has_gaps_before = true;
    for (const Chunk& chunk : layout.chunks) {
      const Contents& own = chunk.contents;
      if (own.size_class != size_class || room.wanted[size_class] == 0) continue;
      const FileChunk* copies = layout.file_chunk_at(chunk.start);
      const Bytes open = minus_or_zero(own.room, own.held);
      if (!is_on_ssds(layout, chunk)) {
        has_gaps_before |= own.gaps > own.held;
      } else if (has_gaps_before && chunk.target != Tier::hdd && open >= longest_write(size_class) &&
                 (copies == nullptr || copies->releasable == 0)) {
        sweep = {size_class, chunk.start, open};
        has_gaps_before = false;
      }
    }
    if (sweep) sweeps.push_back(*sweep);
  }
  return sweeps;
}

Bytes open_on_hdds(const Layout& layout) {
  Bytes taken_on_ssds = 0;
  Bytes length = 0;
  for (const Chunk& chunk : layout.chunks) {
    if (chunk.kind != Kind::data) continue;
    is_on_ssds(layout, chunk) ? taken_on_ssds += chunk.used + chunk.contents.held : length += chunk.length;
  }
  return minus_or_zero(length + taken_on_ssds, layout.data_used);
}

}  // namespace tierd
