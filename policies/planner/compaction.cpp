#include "policies/planner/compaction.hpp"

#include <algorithm>
#include <utility>

#include "policies/planner/goal.hpp"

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
  Search(const Layout& layout, Label label, Floor floor)
      : layout_(layout), label_(label), unwanted_(label == Label::bulk_data ? kTolerated : kLastResort), floor_(floor) {
    for (const Device& device : layout.devices) {
      if (cost(device.role, label_) >= unwanted_) devids_.push_back(device.id);
    }
  }

  std::vector<const Chunk*> outermost(const std::vector<const Chunk*>& chunks) const {
    std::vector<std::pair<Bytes, const Chunk*>> ranked;
    for (const Chunk* chunk : chunks) {
      if (const Bytes offset = reach(layout_, *chunk, label_, unwanted_); offset > 0)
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
  Label label_;
  Cost unwanted_;
  Floor floor_;
  std::vector<DevId> devids_;  // the unwanted
};

}  // namespace

std::optional<Compaction> find_compaction(const SimulatedPool& pool, std::vector<const Chunk*> movable, Label label,
                                          Floor floor) {
  const Search search(*pool.layout, label, floor);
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
