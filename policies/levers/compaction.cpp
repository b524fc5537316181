#include "policies/levers/compaction.hpp"

#include <algorithm>
#include <utility>

#include "policies/claims/goal.hpp"

namespace tierd {
namespace {

constexpr size_t kOutermostTried = 6;

// How a move changes the unwanted devices. Every compaction lessens this, so they come to an end.
struct Change {
  double holes = 0;
  double moment = 0;  // of their extents about their start
  auto operator<=>(const Change&) const = default;
};

struct Outcome {
  Compaction move;
  SimulatedPool pool;
  Change change;
};

class Search {
 public:
  Search(const Layout& layout, Affinity affinity, Floor floor)
      : layout_(layout),
        affinity_(affinity),
        unwanted_(affinity == kDataOnHdds ? kTolerated : kLastResort),
        floor_(floor) {
    for (const Device& device : layout.devices) {
      if (cost(device.role, affinity_) >= unwanted_) devids_.push_back(device.id);
    }
  }

  std::vector<const Chunk*> outermost(const std::vector<const Chunk*>& chunks) const {
    std::vector<std::pair<Bytes, const Chunk*>> ranked;
    for (const Chunk* chunk : chunks) {
      if (const Bytes offset = reach(layout_, *chunk, affinity_, unwanted_); offset > 0)
        ranked.emplace_back(offset, chunk);
    }
    std::ranges::stable_sort(ranked, std::greater{}, &std::pair<Bytes, const Chunk*>::first);
    std::vector<const Chunk*> found;
    for (size_t index = 0; index < std::min(ranked.size(), kOutermostTried); ++index)
      found.push_back(ranked[index].second);
    // A small chunk would split the hole, and leave too little of it for a large one.
    std::stable_partition(found.begin(), found.end(), [](const Chunk* chunk) { return chunk->kind != Kind::system; });
    return found;
  }

  std::optional<Outcome> play(const SimulatedPool& pool, const Chunk& chunk, Change so_far) const {
    auto landing = landing_in_holes(pool, chunk, devids_, floor_);
    if (!landing) return std::nullopt;
    Outcome outcome{{&chunk, std::move(*landing)}, pool, so_far};
    for (const Chunk& added : outcome.move.landing.new_chunks) {
      outcome.pool.allocator.add(added);
      outcome.change.moment += moment(added);
      std::ranges::copy_if(added.stripes, std::back_inserter(outcome.move.aim),
                           [&](const Stripe& stripe) { return is_unwanted(stripe.devid); });
    }
    outcome.pool.allocator.remove(chunk);
    outcome.change.moment -= moment(chunk);
    outcome.change.holes += holes(outcome.pool) - holes(pool);
    return outcome;
  }

  // The move that leaves the fewest holes, if any is a gain. Among equals, the first.
  std::optional<Outcome> best(const SimulatedPool& pool, const std::vector<const Chunk*>& chunks, Change so_far) const {
    std::optional<Outcome> found;
    for (const Chunk* chunk : chunks) {
      auto outcome = play(pool, *chunk, so_far);
      if (outcome && outcome->change < Change{} && (!found || outcome->change.holes < found->change.holes))
        found = std::move(outcome);
    }
    return found;
  }

 private:
  bool is_unwanted(DevId id) const { return std::ranges::count(devids_, id) > 0; }

  double holes(const SimulatedPool& pool) const {
    Bytes total = 0;
    for (const DevId id : devids_) total += pool.allocator.holes(id);
    return real(total);
  }

  double moment(const Chunk& chunk) const {
    const double length = real(chunk.stripe_length()) / MiB;
    double total = 0;
    for (const Stripe& stripe : chunk.stripes)
      total += is_unwanted(stripe.devid) ? length * (real(stripe.offset) / MiB + length / 2) : 0;
    return total;
  }

  const Layout& layout_;
  Affinity affinity_;
  Cost unwanted_;
  Floor floor_;
  std::vector<DevId> devids_;  // the unwanted
};

// What whole data stripes would leave of one device's holes.
class Slivers {
 public:
  Slivers(const Allocator& allocator, DevId id)
      : id_(id),
        stripe_(allocator.stripe_size(Kind::data)),
        end_(allocator.last_extent_end(id)),
        holes_(allocator.hole_lengths(id)) {
    for (const auto& hole : holes_) total_ += hole.second % stripe_;
  }

  Bytes total() const { return total_; }

  // Takes the chunk away only if that lessens them, so that no two moves undo each other.
  bool shrink_without(const Chunk& chunk) {
    const auto stripe = std::ranges::find(chunk.stripes, id_, &Stripe::devid);
    if (stripe == chunk.stripes.end()) return false;
    Bytes from = stripe->offset;
    Bytes to = from + chunk.stripe_length();
    Bytes before = 0;
    auto first = holes_.lower_bound(from);
    auto last = first;
    if (last != holes_.end() && last->first == to) {
      before += last->second % stripe_;
      to += last++->second;
    }
    if (first != holes_.begin() && std::prev(first)->first + std::prev(first)->second == from) {
      from = (--first)->first;
      before += first->second % stripe_;
    }
    const Bytes after = to == end_ ? 0 : (to - from) % stripe_;
    if (after >= before) return false;
    total_ -= before - after;
    holes_.erase(first, last);
    if (to == end_) {
      end_ = from;
    } else {
      holes_[from] = to - from;
    }
    return true;
  }

 private:
  DevId id_;
  Bytes stripe_;
  Bytes end_;
  std::map<Bytes, Bytes> holes_;
  Bytes total_ = 0;
};

}  // namespace

Joining join_slivers(const SimulatedPool& pool, std::vector<const Chunk*> movable, const Chunk& stray, Bytes to_move) {
  const Layout& layout = *pool.layout;
  const Allocator& allocator = pool.allocator;
  const auto sets = target_sets(pool, stray);
  const auto data_devices = std::ranges::count_if(
      layout.devices, [](const Device& device) { return cost(device.role, kDataOnHdds) == kWanted; });
  const bool reserve_reaches_them = allocator.shape(Kind::data).striped ||
                                    std::cmp_greater_equal(data_devices, allocator.shape(Kind::metadata).min_devices) ||
                                    pool.free_inside[Kind::metadata] >= pool.metadata_free_needed();
  if (sets.empty() || reserve_reaches_them) return {};
  const Bytes level = minus_or_zero(fence_levels(pool, stray.kind, sets.front(), 0).front(), to_move);

  std::erase_if(
      movable, [&](const Chunk* chunk) { return chunk->affinity() != kDataOnHdds || cost(layout, *chunk) != kWanted; });
  // The shortest are the cheapest, and the outermost also let the fence come in.
  std::ranges::sort(movable, {},
                    [](const Chunk* chunk) { return std::pair(chunk->length, ~chunk->stripes.front().offset); });
  const auto landed = allocator.predict(Kind::data);
  for (const Device& device : layout.devices) {
    if (among(sets.front(), device.id)) continue;
    Slivers slivers(allocator, device.id);
    if (slivers.total() <= level) continue;
    const Chunk* first = nullptr;
    Bytes moved = 0;
    for (auto chunk = movable.begin(); chunk != movable.end() && slivers.total() > level; ++chunk) {
      if (!slivers.shrink_without(**chunk)) continue;
      moved += (*chunk)->stripe_length();
      if (first == nullptr) first = *chunk;
    }
    if (slivers.total() > level || moved > share_of(device.size, tunables::kMostMovedToJoinHoles) || !landed ||
        !may_hold(layout, *first, *landed) || cost(layout, *landed) > cost(layout, *first) || pool.danger(std::nullopt))
      return {true};
    return {true, Compaction{first, {{}, landed->devids(), {*landed}, pool.visible_free()}, landed->stripes}};
  }
  return {};
}

std::optional<Compaction> find_compaction(const SimulatedPool& pool, std::vector<const Chunk*> movable,
                                          Affinity affinity, Floor floor) {
  const Search search(*pool.layout, affinity, floor);
  movable = search.outermost(movable);
  if (const auto outcome = search.best(pool, movable, {})) return outcome->move;
  // A hole that fits nothing can grow by the place of its neighbour, so a second move may repay a first.
  for (const Chunk* chunk : movable) {
    const auto first = search.play(pool, *chunk, {});
    if (!first) continue;
    std::vector<const Chunk*> then = movable;
    std::erase(then, chunk);
    Chunk moved = first->move.landing.new_chunks.back();
    moved.used = std::min(chunk->used, moved.length);
    then.push_back(&moved);
    const auto second = search.best(first->pool, search.outermost(then), first->change);
    if (second && second->change.holes < 0) return first->move;
  }
  return std::nullopt;
}

}  // namespace tierd
