#include "policies/planner/stepper.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "policies/claims/claims.hpp"
#include "policies/claims/goal.hpp"
#include "policies/levers/estimates.hpp"
#include "policies/levers/reservation.hpp"

namespace tierd {
namespace {

Motive motive_for(const Layout& layout, const Chunk& chunk, const Claims& claims) {
  if (chunk.owner == Claim::small) return Motive::small_data;
  if (chunk.affinity() == kDataOnSsds) return motive_to_promote(chunk.owner);
  if (cost(layout, chunk) >= kLastResort) return Motive::unwanted_device;
  if (chunk.worth.is_demoted) return Motive::demoted_files;
  if (chunk.is_steered && claims.room.configured) return Motive::landed_data;
  return chunk.target == Tier::hdd ? Motive::data_on_fast_device : Motive::slow_metadata;
}

// The levers for a new chunk are those that would bring so much data over from the other tier.
Chunk stand_in(const Layout& layout, Tier target) {
  const auto from = devices_up_to(layout, target == Tier::ssd ? kDataOnHdds : kDataOnSsds, kWanted);
  return {.profile = layout.profile(Kind::data), .stripes = {{from.front()}}, .target = target, .is_requested = true};
}

// Its copy, and the pieces that fill its own gaps.
Bytes room_to_steer(const Chunk& chunk) { return chunk.length + chunk.payload(); }

}  // namespace

Stepper::Stepper(const Layout& layout, const std::vector<const Chunk*>& strays, PlanOptions options)
    : options_(std::move(options)),
      pool_(SimulatedPool::of(layout, options_.trust_hints)),
      strays_left_(strays.size()),
      ssd_room_(open_room_on_ssds(layout)) {
  for (const HintChange& change : hint_changes(layout)) pool_.allocator.set_hint(change.devid, change.to);
  for (const Chunk& chunk : layout.chunks) allocated_[chunk.kind] += chunk.length;
  for (const Chunk* chunk : strays) {
    stray_length_[chunk->kind] += chunk->length;
    stray_used_[chunk->kind] += chunk->used;
    if (chunk->affinity() == kDataOnSsds) to_promote_ += chunk->length;
    const bool rests = options_.files_stopped && !is_repair(motive_for(layout, *chunk, options_.claims));
    if (!options_.stuck.contains(chunk->start) && !rests) line(*chunk).waiting.push_back(chunk);
  }
}

Bytes Stepper::free_in_placed_chunks(Kind kind) const {
  const Bytes for_others = stray_length_[kind] - stray_used_[kind] + (kind == Kind::data ? ssd_room_.total() : 0);
  return minus_or_zero(pool_.free_inside[kind], for_others);
}

Stepper::Line& Stepper::line(const Chunk& chunk) {
  if (chunk.kind != Kind::data) return line(chunk.kind == Kind::system ? Queue::system : Queue::metadata);
  return line(chunk.target == Tier::ssd ? Queue::data_to_ssds : Queue::data_to_hdds);
}

std::array<Queue, kQueues.size()> Stepper::order() const {
  // A reserve may have chunks of its own on the SSDs, and is built only once.
  if (options_.reserve_held) return {Queue::metadata, Queue::system, Queue::data_to_ssds, Queue::data_to_hdds};
  // Striped data can leave an SSD only while nothing lies beyond it.
  if (pool_.allocator.shape(Kind::data).striped)
    return {Queue::data_to_hdds, Queue::metadata, Queue::system, Queue::data_to_ssds};
  return kQueues;
}

std::optional<Step> Stepper::next() {
  const Chunk* unfenced = nullptr;
  for (const Queue queue : order()) {
    line(queue).obstacle = Obstacle::no_room;
    std::set<std::vector<DevId>> tried;
    for (const Chunk* chunk : waiting(queue)) {
      if (!tried.insert(chunk->devids()).second) continue;
      if (auto step = step_for(*chunk)) return step;
      // Where no new chunk can be placed, a move still gains if the well placed chunks hold it.
      if (unfenced == nullptr && fits_without_new_chunk(*chunk, free_in_placed_chunks(chunk->kind))) unfenced = chunk;
    }
    // For data the kernel may prefer a new chunk to mixing sizes of extents, so other moves get to open a way first.
    if (unfenced != nullptr && unfenced->kind != Kind::data) break;
  }
  if (unfenced == nullptr) return std::nullopt;
  return move_step(*unfenced, {.lowest_free = pool_.visible_free()});
}

std::variant<Landing, Obstacle> Stepper::landing_for(const Chunk& chunk) const {
  const auto floor = options_.levers ? std::optional(options_.floor) : std::nullopt;
  if (!options_.trust_hints) return find_landing(pool_, chunk, floor);
  SimulatedPool hinted = pool_;
  if (chunk.affinity() == kDataOnSsds) {
    for (const HintChange& change : hints_for_promotion(*pool_.layout))
      hinted.allocator.set_hint(change.devid, change.to);
  }
  auto outcome = find_landing(hinted, chunk, std::nullopt);
  // Hints cannot say everything, such as which partitions share a disk.
  return floor && std::holds_alternative<Obstacle>(outcome) ? find_landing(hinted, chunk, floor) : outcome;
}

std::optional<Step> Stepper::step_for(const Chunk& chunk) {
  // An empty data chunk is simply deleted.
  const bool is_empty = chunk.kind == Kind::data && chunk.used == 0 && allocated_[Kind::data] > chunk.length;
  const bool promotes = chunk.affinity() == kDataOnSsds;
  if (promotes && pool_.visible_free() <= options_.floor.free + room_to_steer(chunk)) {
    line(chunk).obstacle = Obstacle::free_space_floor;
    return std::nullopt;
  }
  const bool needs_no_chunk = promotes && options_.misses[Kind::data] == 0 && fits_without_new_chunk(chunk, 0);
  if (is_empty || needs_no_chunk) return move_step(chunk, {.lowest_free = pool_.visible_free()});
  const auto outcome = landing_for(chunk);
  if (const auto* landing = std::get_if<Landing>(&outcome)) {
    auto step = landing->fences.empty() ? std::nullopt : gathering_step(chunk);
    return step ? *step : Step(move_step(chunk, *landing));
  }
  const Obstacle obstacle = std::get<Obstacle>(outcome);
  line(chunk).obstacle = std::max(line(chunk).obstacle, obstacle);
  return reserve_or_compact(chunk, obstacle);
}

// A reserve or a compaction, after which a fence can place the chunk.
std::optional<Step> Stepper::reserve_or_compact(const Chunk& chunk, Obstacle obstacle) {
  if (options_.levers && !options_.trust_hints && options_.may_reserve && chunk.target != Tier::hdd) {
    const bool fits_slivers = !waiting(Queue::system).empty() ||
                              pool_.allocator.stripe_size(Kind::metadata) < pool_.allocator.stripe_size(Kind::data);
    // Before the reserve, which a move of data would release.
    const Joining joining =
        chunk.kind != Kind::data && obstacle == Obstacle::holes && fits_slivers && !options_.no_reserve
            ? join_slivers(pool_, movable(), chunk, stray_length_[Kind::metadata])
            : Joining{};
    if (joining.next) return joining_step(*joining.next);
    if (auto step =
            reserve_step(chunk, obstacle > Obstacle::metadata_free ? Motive::keeps_free_space : Motive::beyond_fence))
      return step;
    // More free space would not help.
    if (joining.is_needed && line(chunk).obstacle == Obstacle::metadata_free) line(chunk).obstacle = Obstacle::holes;
  }
  return options_.levers && obstacle == Obstacle::holes ? compaction_step(chunk.affinity()) : std::nullopt;
}

std::variant<Step, Obstacle> Stepper::opening(Motive motive, ChunkRequest request) {
  const Layout& layout = *pool_.layout;
  const bool promotes = request.target == Tier::ssd;
  const auto hdds = devices_up_to(layout, kDataOnHdds, kWanted);
  const auto ssds = devices_up_to(layout, kDataOnSsds, kWanted);
  if ((promotes ? hdds : ssds).empty()) return Obstacle::no_room;
  Chunk wanted = stand_in(layout, request.target);
  Bytes& bytes = request.bytes;
  const Bytes stripe = pool_.allocator.stripe_size(Kind::data);
  const Bytes spare = minus_or_zero(pool_.visible_free(), options_.floor.free) / 4;
  bytes = std::max<Bytes>(std::min({bytes, spare, tunables::kMostChunksOpenedAtOnce * stripe}), 1);
  std::variant<Landing, Obstacle> outcome;
  for (;; bytes /= 2) {
    wanted.length = wanted.used = bytes;
    outcome = landing_for(wanted);
    if (std::holds_alternative<Landing>(outcome) || bytes <= stripe) break;
  }

  if (const auto* landing = std::get_if<Landing>(&outcome)) {
    const size_t count = landing->new_chunks.size();
    const StepCommon part{motive, landing->fences, landing->lowest_free, time_to_open(count)};
    OpenChunks step{part, claim_of(motive), request.size_class, count, 0, landing->destination, promotes ? ssds : hdds};
    if (promotes) step.hints = hints_for_promotion(layout);
    const auto is_hdd = [&](DevId id) { return std::ranges::count(hdds, id) > 0; };
    if (!promotes && !std::ranges::all_of(step.destination, is_hdd)) return Obstacle::no_room;
    for (const Chunk& added : landing->new_chunks) step.bytes += added.length;
    if (step.lowest_free < options_.floor.free + step.bytes) return Obstacle::free_space_floor;
    step.lowest_free -= step.bytes;
    step.most_plugged = step.lowest_free - options_.floor.free;
    for (const Chunk& added : landing->new_chunks) pool_.allocator.add(added);
    return step;
  }
  Obstacle& obstacle = line(wanted).obstacle = std::get<Obstacle>(outcome);
  if (auto step = reserve_or_compact(wanted, obstacle)) return *step;
  return obstacle;
}

std::optional<Step> Stepper::closing_gaps(const Chunk& chunk) {
  if (options_.stuck.contains(chunk.start) || pool_.metadata_free() < pool_.metadata_free_needed() ||
      pool_.visible_free() <= options_.floor.free + room_to_steer(chunk) + ssd_room_.total())
    return std::nullopt;
  Chunk wanted = stand_in(*pool_.layout, Tier::hdd);
  wanted.length = wanted.used = std::max<Bytes>(chunk.used, 1);
  const auto outcome = landing_for(wanted);
  const Landing landing = std::holds_alternative<Landing>(outcome) ? std::get<Landing>(outcome)
                                                                   : Landing{.lowest_free = pool_.visible_free()};
  MoveChunk step{{Motive::hdd_gaps, landing.fences, landing.lowest_free, time_to_move(*pool_.layout, chunk)}, chunk};
  steer(step);
  return step;
}

std::vector<const Chunk*> Stepper::movable() const {
  std::vector<const Chunk*> found;
  const auto consider = [&](const Chunk& chunk) {
    if (!moved_.contains(chunk.start) && !options_.stuck.contains(chunk.start)) found.push_back(&chunk);
  };
  std::ranges::for_each(pool_.layout->chunks, consider);
  std::ranges::for_each(landed_, consider);
  return found;
}

Step Stepper::joining_step(const Compaction& compaction) {
  const Chunk& old = *compaction.chunk;
  const Landing& landing = compaction.landing;
  Bytes& room = pool_.free_inside[Kind::data];
  if (room < old.length) {
    pool_.allocator.add(landing.new_chunks.front());
    room += landing.new_chunks.front().length;
    allocated_[Kind::data] += landing.new_chunks.front().length;
  }
  room = minus_or_zero(room, old.length);
  allocated_[Kind::data] -= old.length;
  pool_.allocator.remove(old);
  moved_.insert(old.start);
  MoveChunk step{{Motive::compaction, {}, landing.lowest_free, time_to_move(*pool_.layout, old)},
                 old,
                 landing.destination,
                 compaction.aim};
  time_fence(step);
  return step;
}

std::optional<Step> Stepper::compaction_step(Affinity affinity) {
  const auto compaction = find_compaction(pool_, movable(), affinity, options_.floor);
  if (!compaction) return std::nullopt;
  const Landing& landing = compaction->landing;
  const Chunk old = *compaction->chunk;
  moved_.insert(old.start);
  for (const Chunk& added : landing.new_chunks) pool_.allocator.add(added);
  pool_.allocator.remove(old);
  Chunk& landed = landed_.emplace_back(landing.new_chunks.front());
  landed.used = std::min(old.used, landed.length);
  landed.contents.small = std::min(old.contents.small, landed.used);
  if (std::erase(line(old).waiting, compaction->chunk) > 0) line(old).waiting.push_back(&landed);
  MoveChunk step{{Motive::compaction, landing.fences, landing.lowest_free, time_to_move(*pool_.layout, old)},
                 old,
                 landed.devids(),
                 compaction->aim};
  time_fence(step);
  return step;
}

std::optional<Step> Stepper::reserve_step(const Chunk& chunk, Motive motive) {
  const Bytes to_move = stray_length_[Kind::metadata] +
                        (chunk.kind == Kind::data ? to_promote_ + options_.claims[Claim::fast].granted.total() : 0);
  auto outcome = reserve_for(pool_, chunk, to_move, options_.floor);
  auto* reserve = std::get_if<Reservation>(&outcome);
  if (reserve == nullptr) {
    line(chunk).obstacle = std::max(line(chunk).obstacle, std::get<Obstacle>(outcome));
    return std::nullopt;
  }
  if (options_.no_reserve) {
    line(chunk).obstacle = Obstacle::no_reserve;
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

void Stepper::steer(MoveChunk& step) const {
  const Chunk& chunk = step.chunk;
  const bool promotes = chunk.target == Tier::ssd;
  step.steered_to = devices_up_to(*pool_.layout, chunk.affinity(), kWanted);
  step.small_extents_only = chunk.owner == Claim::small;
  step.plugging =
      plugging_for(*pool_.layout, minus_or_zero(pool_.visible_free(), options_.floor.free + room_to_steer(chunk)),
                   options_.fence_before_plugging || !promotes);
  if (promotes && !step.destination.empty()) step.hints = hints_for_promotion(*pool_.layout);
  // A fence that spanned the move would take a mixed chunk's large extents to the SSDs too.
  step.timing = FenceTiming::while_room_is_made;
  step.fence_limit = fence_limit(step.timing, step.estimate, options_.misses[Kind::data]);
}

void Stepper::time_fence(MoveChunk& step) const {
  const Chunk& chunk = step.chunk;
  const int misses = options_.misses[chunk.kind];
  // Data that must leave does so even where the SSDs' room cannot be held.
  const bool can_hold = misses < tunables::kSurprisesToStop &&
                        pool_.visible_free() > options_.floor.free + room_to_steer(chunk) + ssd_room_.total();
  if (chunk.is_steered && step.motive != Motive::compaction && (chunk.target == Tier::ssd || can_hold))
    return steer(step);
  step.may_allocate = !options_.no_reserve;
  const bool has_spare = step.lowest_free > options_.floor.free + 2 * chunk.used;
  step.timing = fence_timing(chunk, misses, step.may_allocate && has_spare);
  step.fence_limit = fence_limit(step.timing, step.estimate, misses);
}

bool Stepper::fits_without_new_chunk(const Chunk& chunk, Bytes room) const {
  const Kind kind = chunk.kind;
  if (chunk.affinity() == kDataOnSsds) {
    const BytesByClass payload = payload_by_class(*pool_.layout, chunk);
    return std::ranges::all_of(kSizeClasses, [&](SizeClass c) { return payload[c] <= ssd_room_[c]; }) &&
           pool_.visible_free() > options_.floor.free + room_to_steer(chunk) &&
           pool_.metadata_free() >= pool_.metadata_free_needed();
  }
  if (kind == Kind::system || room < chunk.used + pool_.allocator.stripe_size(kind) / 2) return false;
  const Bytes used = minus_or_zero(allocated_[kind], pool_.free_inside[kind]);
  const bool too_tight = real(used) > tunables::kFullestPacking * real(allocated_[kind] - chunk.length);
  return !(kind == Kind::metadata && too_tight) && pool_.metadata_free() >= pool_.metadata_free_needed();
}

// The kernel fills the other metadata chunks, oldest first and wherever they lie, before it makes a new one.
// Until they are full, there is no new chunk for a fence to place.
std::optional<Step> Stepper::gathering_step(const Chunk& chunk) {
  const Bytes room = minus_or_zero(pool_.free_inside[chunk.kind], chunk.length - chunk.used);
  if (chunk.kind != Kind::metadata || !options_.may_gather || !fits_without_new_chunk(chunk, room)) return std::nullopt;
  MoveChunk step = move_step(chunk, {.lowest_free = pool_.visible_free()});
  step.fits_existing_chunks = true;
  Bytes left = step.chunk.used;
  const auto& others = waiting(Queue::metadata);
  for (auto stray = others.rbegin(); left > 0 && stray != others.rend(); ++stray) {
    Bytes& gathered = gathered_[(*stray)->start];
    const Bytes taken = std::min(left, minus_or_zero((*stray)->length, (*stray)->used + gathered));
    gathered += taken;
    stray_used_[Kind::metadata] += taken;
    left -= taken;
  }
  return step;
}

void Stepper::add_new_chunks(const Chunk& chunk, const Landing& landing) {
  const auto add = [&](const Chunk& added) {
    pool_.allocator.add(added);
    pool_.free_inside[chunk.kind] += added.length;
    allocated_[chunk.kind] += added.length;
  };
  if (chunk.affinity() != kDataOnSsds) {
    for (const Chunk& added : landing.new_chunks) {
      if (free_in_placed_chunks(chunk.kind) <= chunk.used) add(added);
    }
    return;
  }
  const BytesByClass payload = payload_by_class(*pool_.layout, chunk);
  auto next = landing.new_chunks.begin();
  for (const SizeClass size_class : kSizeClasses) {
    Bytes& room = ssd_room_[size_class];
    for (; room < payload[size_class] && next != landing.new_chunks.end(); ++next) {
      add(*next);
      room += usable_in_new_chunk(next->length, size_class);
    }
    room = minus_or_zero(room, payload[size_class]);
  }
  to_promote_ = minus_or_zero(to_promote_, chunk.length);
}

MoveChunk Stepper::move_step(const Chunk& stray, const Landing& landing) {
  Chunk chunk = stray;
  if (const auto gathered = gathered_.find(chunk.start); gathered != gathered_.end()) chunk.used += gathered->second;
  const Kind kind = chunk.kind;
  add_new_chunks(chunk, landing);
  pool_.allocator.remove(chunk);
  pool_.free_inside[kind] = minus_or_zero(pool_.free_inside[kind], chunk.length);
  allocated_[kind] -= chunk.length;
  stray_length_[kind] -= chunk.length;
  stray_used_[kind] -= chunk.used;
  line(stray).waiting.erase(std::ranges::find(line(stray).waiting, &stray));
  options_.may_reserve |= chunk.used > 0;
  moved_.insert(chunk.start);
  --strays_left_;
  MoveChunk step{{motive_for(*pool_.layout, chunk, options_.claims), landing.fences, landing.lowest_free,
                  time_to_move(*pool_.layout, chunk)},
                 chunk,
                 landing.destination};
  time_fence(step);
  return step;
}

}  // namespace tierd
