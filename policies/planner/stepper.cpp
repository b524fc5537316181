#include "policies/planner/stepper.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "policies/planner/compaction.hpp"
#include "policies/planner/estimates.hpp"
#include "policies/planner/goal.hpp"
#include "policies/planner/reservation.hpp"

namespace tierd {
namespace {

Motive motive_for(const Layout& layout, const Chunk& chunk) {
  if (cost(layout, chunk) >= kLastResort) return Motive::unwanted_device;
  return chunk.label == Label::bulk_data ? Motive::data_on_fast_device : Motive::slow_metadata;
}

}  // namespace

Stepper::Stepper(const Layout& layout, const std::vector<const Chunk*>& strays, PlanOptions options)
    : options_(std::move(options)),
      pool_(SimulatedPool::of(layout, options_.trust_hints)),
      strays_left_(strays.size()) {
  for (const HintChange& change : hint_changes(layout)) pool_.allocator.set_hint(change.devid, change.to);
  for (const Chunk& chunk : layout.chunks) allocated_[chunk.kind] += chunk.length;
  for (const Chunk* chunk : strays) {
    stray_length_[chunk->kind] += chunk->length;
    stray_used_[chunk->kind] += chunk->used;
    if (!options_.stuck.contains(chunk->start)) waiting_[chunk->kind].push_back(chunk);
  }
}

Bytes Stepper::free_in_placed_chunks(Kind kind) const {
  return minus_or_zero(pool_.free_inside[kind], stray_length_[kind] - stray_used_[kind]);
}

std::optional<Step> Stepper::next() {
  // Striped data can leave an SSD only while no metadata lies beyond it, so it goes first.
  // But a reserve has chunks of its own there, and is built only once.
  const bool data_first = pool_.allocator.shape(Kind::data).striped && !options_.reserve_held;
  const Chunk* unfenced = nullptr;
  for (const Kind kind : data_first ? kKinds : std::array{Kind::metadata, Kind::system, Kind::data}) {
    obstacles_[kind] = Obstacle::no_room;
    std::set<std::vector<DevId>> tried;
    for (const Chunk* chunk : waiting_[kind]) {
      if (!tried.insert(chunk->devids()).second) continue;
      if (auto step = step_for(*chunk)) return step;
      // Where no new chunk can be placed, a move still gains if the well placed chunks hold it.
      if (unfenced == nullptr && fits_without_new_chunk(*chunk, free_in_placed_chunks(kind))) unfenced = chunk;
    }
    // For data the kernel may prefer a new chunk to mixing sizes of extents, so other moves get to open a way first.
    if (unfenced != nullptr && unfenced->kind != Kind::data) break;
  }
  if (unfenced == nullptr) return std::nullopt;
  return move_step(*unfenced, {.lowest_free = pool_.visible_free()});
}

std::optional<Step> Stepper::step_for(const Chunk& chunk) {
  // An empty data chunk is simply deleted.
  if (chunk.kind == Kind::data && chunk.used == 0 && allocated_[Kind::data] > chunk.length)
    return move_step(chunk, {.lowest_free = pool_.visible_free()});
  const bool levers = options_.levers;
  auto outcome =
      find_landing(pool_, chunk, levers && !options_.trust_hints ? std::optional(options_.floor) : std::nullopt);
  // Hints cannot say everything, such as which partitions share a disk.
  if (levers && options_.trust_hints && std::holds_alternative<Obstacle>(outcome))
    outcome = find_landing(pool_, chunk, options_.floor);
  if (const auto* landing = std::get_if<Landing>(&outcome)) {
    auto step = landing->fences.empty() ? std::nullopt : gathering_step(chunk);
    return step ? *step : Step(move_step(chunk, *landing));
  }
  const Obstacle obstacle = std::get<Obstacle>(outcome);
  obstacles_[chunk.kind] = std::max(obstacles_[chunk.kind], obstacle);
  if (levers && !options_.trust_hints && options_.may_reserve && chunk.kind != Kind::data) {
    if (auto step =
            reserve_step(chunk, obstacle > Obstacle::metadata_room ? Motive::keeps_free_space : Motive::beyond_fence))
      return step;
  }
  return levers && obstacle == Obstacle::holes ? compaction_step(chunk.label) : std::nullopt;
}

std::optional<Step> Stepper::compaction_step(Label label) {
  std::vector<const Chunk*> movable;
  const auto consider = [&](const Chunk& chunk) {
    if (!moved_.contains(chunk.start) && !options_.stuck.contains(chunk.start)) movable.push_back(&chunk);
  };
  std::ranges::for_each(pool_.layout->chunks, consider);
  std::ranges::for_each(landed_, consider);
  const auto compaction = find_compaction(pool_, movable, label, options_.floor);
  if (!compaction) return std::nullopt;
  const Landing& landing = compaction->landing;
  const Chunk old = *compaction->chunk;
  moved_.insert(old.start);
  for (const Chunk& added : landing.new_chunks) pool_.allocator.add(added);
  pool_.allocator.remove(old);
  Chunk& landed = landed_.emplace_back(landing.new_chunks.front());
  landed.used = std::min(old.used, landed.length);
  if (std::erase(waiting_[old.kind], compaction->chunk) > 0) waiting_[old.kind].push_back(&landed);
  MoveChunk step{{Motive::compaction, landing.fences, landing.lowest_free, time_to_move(*pool_.layout, old)},
                 old,
                 landed.devids(),
                 compaction->aim};
  time_fence(step);
  return step;
}

std::optional<Step> Stepper::reserve_step(const Chunk& chunk, Motive motive) {
  auto outcome = reserve_for(pool_, chunk, stray_length_[Kind::metadata], options_.floor);
  auto* reserve = std::get_if<Reservation>(&outcome);
  if (reserve == nullptr) {
    obstacles_[chunk.kind] = std::max(obstacles_[chunk.kind], std::get<Obstacle>(outcome));
    return std::nullopt;
  }
  if (options_.no_reserve) {
    obstacles_[chunk.kind] = Obstacle::no_reserve;
    return std::nullopt;
  }
  if (auto step = gathering_step(chunk)) return step;
  const Seconds estimate = time_to_reserve(*pool_.layout, reserve->chunks);
  pool_ = std::move(reserve->after);
  options_.reserve_held = true;
  options_.may_reserve = false;
  const Seconds fence_limit = std::max(5 * tunables::kFenceLimit, 20 * estimate);
  return BuildReserve{
      {motive, reserve->fences, reserve->lowest_free, estimate, fence_limit}, reserve->bytes, reserve->smallest_chunk};
}

void Stepper::time_fence(MoveChunk& step) const {
  const int misses = options_.misses[step.chunk.kind];
  const bool may_allocate = !options_.no_reserve && step.lowest_free > options_.floor.free + 2 * step.chunk.used;
  step.timing = fence_timing(step.chunk, misses, may_allocate);
  step.fence_limit = fence_limit(step.timing, step.estimate, misses);
}

bool Stepper::fits_without_new_chunk(const Chunk& chunk, Bytes room) const {
  const Kind kind = chunk.kind;
  if (kind == Kind::system || room < chunk.used + pool_.allocator.stripe_size(kind) / 2) return false;
  const Bytes used = minus_or_zero(allocated_[kind], pool_.free_inside[kind]);
  const bool too_tight = real(used) > tunables::kFullestPacking * real(allocated_[kind] - chunk.length);
  return !(kind == Kind::metadata && too_tight) && pool_.metadata_room() >= pool_.metadata_room_needed();
}

// The kernel fills the other metadata chunks, oldest first and wherever they lie, before it makes a new one.
// Until they are full, there is no new chunk for a fence to place.
std::optional<Step> Stepper::gathering_step(const Chunk& chunk) {
  const Bytes room = minus_or_zero(pool_.free_inside[chunk.kind], chunk.length - chunk.used);
  if (chunk.kind != Kind::metadata || !options_.may_gather || !fits_without_new_chunk(chunk, room)) return std::nullopt;
  MoveChunk step = move_step(chunk, {.lowest_free = pool_.visible_free()});
  step.gathers = true;
  Bytes left = step.chunk.used;
  for (auto stray = waiting_[Kind::metadata].rbegin(); left > 0 && stray != waiting_[Kind::metadata].rend(); ++stray) {
    Bytes& gathered = gathered_[(*stray)->start];
    const Bytes taken = std::min(left, minus_or_zero((*stray)->length, (*stray)->used + gathered));
    gathered += taken;
    stray_used_[Kind::metadata] += taken;
    left -= taken;
  }
  return step;
}

MoveChunk Stepper::move_step(const Chunk& stray, const Landing& landing) {
  Chunk chunk = stray;
  if (const auto gathered = gathered_.find(chunk.start); gathered != gathered_.end()) chunk.used += gathered->second;
  const Kind kind = chunk.kind;
  for (const Chunk& added : landing.new_chunks) {
    if (free_in_placed_chunks(kind) > chunk.used) break;
    pool_.allocator.add(added);
    pool_.free_inside[kind] += added.length;
    allocated_[kind] += added.length;
  }
  pool_.allocator.remove(chunk);
  pool_.free_inside[kind] = minus_or_zero(pool_.free_inside[kind], chunk.length);
  allocated_[kind] -= chunk.length;
  stray_length_[kind] -= chunk.length;
  stray_used_[kind] -= chunk.used;
  waiting_[kind].erase(std::ranges::find(waiting_[kind], &stray));
  options_.may_reserve = true;
  moved_.insert(chunk.start);
  --strays_left_;
  MoveChunk step{
      {motive_for(*pool_.layout, chunk), landing.fences, landing.lowest_free, time_to_move(*pool_.layout, chunk)},
      chunk,
      landing.destination};
  time_fence(step);
  return step;
}

}  // namespace tierd
