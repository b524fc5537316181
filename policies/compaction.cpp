#include "policies/compaction.hpp"

#include <algorithm>
#include <utility>

#include "policies/goal.hpp"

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
  Scene scene;
  Change change;
};

class Search {
 public:
  Search(const Layout& layout, Kind stray_kind, Floor floor)
      : layout_(layout),
        kind_(stray_kind),
        unwanted_(stray_kind == Kind::data ? kTolerated : kLastResort),
        floor_(floor) {
    for (const Device& device : layout.devices) {
      if (cost(device.role, kind_) >= unwanted_) devids_.push_back(device.id);
    }
  }

  std::vector<const Chunk*> outermost(const std::vector<const Chunk*>& chunks) const {
    std::vector<std::pair<Bytes, const Chunk*>> ranked;
    for (const Chunk* chunk : chunks) {
      if (const Bytes offset = reach(layout_, *chunk, kind_, unwanted_); offset > 0) ranked.emplace_back(offset, chunk);
    }
    std::ranges::stable_sort(ranked, std::greater{}, &std::pair<Bytes, const Chunk*>::first);
    std::vector<const Chunk*> found;
    for (size_t index = 0; index < std::min(ranked.size(), kOutermostTried); ++index)
      found.push_back(ranked[index].second);
    // A small chunk would split the hole, and leave too little of it for a large one.
    std::stable_partition(found.begin(), found.end(), [](const Chunk* chunk) { return chunk->kind != Kind::system; });
    return found;
  }

  std::optional<Outcome> play(const Scene& scene, const Chunk& chunk, Change so_far) const {
    auto steering = steer_inward(scene, chunk, devids_, floor_);
    if (!steering) return std::nullopt;
    Outcome outcome{{&chunk, std::move(*steering)}, scene, so_far};
    for (const Chunk& added : outcome.move.steering.new_chunks) {
      outcome.scene.allocator.add(added);
      outcome.change.moment += moment(added);
      std::ranges::copy_if(added.stripes, std::back_inserter(outcome.move.aim),
                           [&](const Stripe& stripe) { return is_unwanted(stripe.devid); });
    }
    outcome.scene.allocator.remove(chunk);
    outcome.change.moment -= moment(chunk);
    outcome.change.holes += holes(outcome.scene) - holes(scene);
    return outcome;
  }

  // The move that leaves the fewest holes, if any is a gain. Among equals, the first.
  std::optional<Outcome> best(const Scene& scene, const std::vector<const Chunk*>& chunks, Change so_far) const {
    std::optional<Outcome> found;
    for (const Chunk* chunk : chunks) {
      auto outcome = play(scene, *chunk, so_far);
      if (outcome && outcome->change < Change{} && (!found || outcome->change.holes < found->change.holes))
        found = std::move(outcome);
    }
    return found;
  }

 private:
  bool is_unwanted(DevId id) const { return std::ranges::count(devids_, id) > 0; }

  double holes(const Scene& scene) const {
    Bytes total = 0;
    for (const DevId id : devids_) total += scene.allocator.holes(id);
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
  Kind kind_;
  Cost unwanted_;
  Floor floor_;
  std::vector<DevId> devids_;  // the unwanted
};

}  // namespace

std::optional<Compaction> find_compaction(const Scene& scene, std::vector<const Chunk*> movable, Kind stray_kind,
                                          Floor floor) {
  const Search search(*scene.layout, stray_kind, floor);
  movable = search.outermost(movable);
  if (const auto outcome = search.best(scene, movable, {})) return outcome->move;
  // A hole that fits nothing can grow by the place of its neighbour, so a second move may repay a first.
  for (const Chunk* chunk : movable) {
    const auto first = search.play(scene, *chunk, {});
    if (!first) continue;
    std::vector<const Chunk*> then = movable;
    std::erase(then, chunk);
    Chunk moved = first->move.steering.new_chunks.back();
    moved.used = std::min(chunk->used, moved.length);
    then.push_back(&moved);
    const auto second = search.best(first->scene, search.outermost(then), first->change);
    if (second && second->change.holes < 0) return first->move;
  }
  return std::nullopt;
}

}  // namespace tierd
