#include "policies/levers/levers.hpp"

#include <algorithm>
#include <functional>

#include "policies/claims/goal.hpp"
#include "policies/core/tunables.hpp"

namespace tierd {
namespace {

Bytes least_unallocated(const SimulatedPool& pool, const Devices& devices) {
  Bytes least = ~Bytes{0};
  for (const Device* device : devices) least = std::min(least, pool.allocator.unallocated(device->id));
  return least;
}

using Acceptance = std::function<bool(const Chunk& landed)>;

Acceptance no_worse_than(const SimulatedPool& pool, const Chunk& chunk, const Devices& targets) {
  const Cost aim = cost(targets, chunk.affinity(), pool.allocator.shape(chunk.kind));
  return [&layout = *pool.layout, &chunk, aim](const Chunk& landed) {
    return cost(layout, landed) <= aim && improves(layout, chunk, landed);
  };
}

// Whether a chunk that lands badly is a fair price for the hole that it closes. `plugged` sums up those so far.
bool may_stop_up_hole(const Chunk& chunk, const Chunk& landed, Bytes& plugged) {
  if (chunk.comes_with_plugs()) return is_striped_data(chunk) && (plugged += landed.length) < tunables::kMostPlugged;
  return plugs_hole(chunk, landed) && (plugged += landed.stripe_length()) < chunk.stripe_length();
}

// The next chunks, if all that are needed to hold `chunk`, and `spare` more, are acceptable.
std::optional<std::vector<Chunk>> next_chunks(const SimulatedPool& pool, const Chunk& chunk,
                                              const Acceptance& acceptable, int spare) {
  Allocator allocator = pool.allocator;
  std::vector<Chunk> landed;

  Bytes plugged = 0;
  const Bytes last_byte = minus_or_zero(chunk.payload(), 1);
  for (Bytes room = 0; room <= last_byte || spare-- > 0;) {
    auto next = allocator.predict(chunk.kind);
    if (!next) return std::nullopt;
    next->owner = chunk.owner;
    next->target = chunk.target;
    const bool good = acceptable(*next);
    if (!good && !may_stop_up_hole(chunk, *next, plugged)) return std::nullopt;
    allocator.add(*next);
    if (room <= last_byte && (good || !chunk.comes_with_plugs())) landed.push_back(*next);
    room += good ? next->length : 0;
  }
  return landed;
}

std::variant<Landing, Obstacle> land_on(const SimulatedPool& pool, const Chunk& chunk, const Devices& targets,
                                        const Acceptance& acceptable, std::optional<Floor> floor,
                                        const Device* spared = nullptr) {
  // A lead of a single chunk is enough only where no lever could widen it.
  if (const auto landed = next_chunks(pool, chunk, acceptable, floor ? 1 : 0)) {
    if (const auto obstacle = pool.danger(std::nullopt)) return *obstacle;
    return Landing{{}, landed->back().devids(), *landed, pool.visible_free()};
  }
  if (!floor) return Obstacle::needs_lever;
  Obstacle nearest = Obstacle::holes;
  for (const Bytes level : fence_levels(pool, chunk.kind, targets, 0)) {
    SimulatedPool fenced = pool;
    std::vector<Fence> fences;
    for (const Device& device : pool.layout->devices) {
      if (among(targets, device.id)) continue;
      fenced.fence_down(device.id, &device == spared ? least_unallocated(pool, targets) / 2 : level, fences);
    }
    const auto landed = next_chunks(fenced, chunk, acceptable, 0);
    if (!landed) continue;
    const auto obstacle = fenced.danger(fences.empty() ? std::nullopt : floor);
    if (!obstacle) return Landing{fences, landed->back().devids(), *landed, fenced.visible_free()};
    nearest = std::max(nearest, *obstacle);
  }
  return nearest;
}

// raid10 takes devices in pairs. With an odd one among the targets, the sliver that no fence takes from an empty
// competitor completes a pair, so it may be better to fence the odd one too.
std::variant<Landing, Obstacle> land_in_pairs(const SimulatedPool& pool, const Chunk& chunk, const Devices& targets,
                                              std::optional<Floor> floor) {
  const auto towards = [&](const Devices& set) {
    return land_on(pool, chunk, set, no_worse_than(pool, chunk, set), floor);
  };
  const auto merit = [&](const std::variant<Landing, Obstacle>& outcome) {
    const auto* landing = std::get_if<Landing>(&outcome);
    return std::pair(landing != nullptr, landing != nullptr && !plugs_hole(chunk, landing->new_chunks.front()));
  };
  auto best = towards(targets);
  if (!is_striped_data(chunk) || pool.allocator.shape(chunk.kind).device_multiple == 1) return best;
  if (targets.size() % 2 == 0) {
    // The least roomy of an odd number is left out, so one competitor can keep room for a copy of the metadata.
    for (const Device& spared : pool.layout->devices) {
      if (merit(best).first || std::get<Obstacle>(best) != Obstacle::metadata_free) break;
      if (among(targets, spared.id)) continue;
      auto outcome = land_on(pool, chunk, targets, no_worse_than(pool, chunk, targets), floor, &spared);
      if (merit(outcome).first) best = std::move(outcome);
    }
    return best;
  }
  for (auto odd = targets.rbegin(); odd != targets.rend() && !merit(best).second; ++odd) {
    Devices even = targets;
    std::erase(even, *odd);
    if (auto outcome = towards(even); merit(outcome) > merit(best)) best = std::move(outcome);
  }
  return best;
}

}  // namespace

bool among(const Devices& devices, DevId id) {
  return std::ranges::any_of(devices, [&](const Device* device) { return device->id == id; });
}

std::vector<Devices> target_sets(const SimulatedPool& pool, const Chunk& chunk) {
  const Allocator& allocator = pool.allocator;
  const Geometry& shape = allocator.shape(chunk.kind);
  const auto room = [&](const Device* device) { return allocator.unallocated(device->id); };
  Devices candidates = destinations(*pool.layout, chunk);
  std::erase_if(candidates, [&](const Device* d) { return !allocator.fits_whole_stripe(d->id, chunk.kind); });
  if (chunk.affinity() == kDataOnSsds) {
    const Bytes needed = allocator.stripe_size(Kind::data) * shape.stripes_per_device;
    std::erase_if(candidates,
                  [&](const Device* d) { return !d->keeps_data || room(d) < d->metadata_reserved + needed; });
  }
  std::ranges::stable_sort(candidates, {},
                           [&](const Device* d) { return std::pair(cost(d->role, chunk.affinity()), ~room(d)); });

  // Striped data that settled for less would only go from one hole to another.
  const size_t most = is_striped_data(chunk) ? 1 : 4;
  std::vector<Devices> sets;
  while (sets.size() < most) {
    Devices picked = pick(*pool.layout, chunk, shape, candidates);
    if (picked.empty() || cost(picked, chunk.affinity(), shape) >= cost(*pool.layout, chunk)) break;
    std::erase(candidates, std::ranges::min(picked, {}, room));
    sets.push_back(std::move(picked));
  }
  return sets;
}

std::vector<Bytes> fence_levels(const SimulatedPool& pool, Kind kind, const Devices& targets, Bytes extra_lead) {
  const Geometry& shape = pool.allocator.shape(kind);
  if (shape.striped) return {0};
  const Bytes level = least_unallocated(pool, targets);
  const Bytes stripe =
      pool.allocator.stripe_size(kind == Kind::data ? kind : Kind::metadata) * shape.stripes_per_device;
  const Bytes generous = std::min(tunables::kGenerousLead, level / 8) + std::min(extra_lead, level / 2);
  std::vector<Bytes> levels;
  for (const Bytes lead : {std::max(generous, 3 * stripe), 2 * stripe, MiB})
    levels.push_back(minus_or_zero(level, lead));
  return levels;
}

std::variant<Landing, Obstacle> find_landing(const SimulatedPool& pool, const Chunk& chunk,
                                             std::optional<Floor> floor) {
  Obstacle nearest = Obstacle::no_room;
  for (const Devices& targets : target_sets(pool, chunk)) {
    auto outcome = land_in_pairs(pool, chunk, targets, floor);
    if (std::holds_alternative<Landing>(outcome)) return outcome;
    nearest = std::max(nearest, std::get<Obstacle>(outcome));
  }
  return nearest;
}

std::variant<Landing, Obstacle> landing_on(const SimulatedPool& pool, const Chunk& chunk, const Devices& targets,
                                           Floor floor) {
  return land_on(pool, chunk, targets, no_worse_than(pool, chunk, targets), floor);
}

std::optional<Landing> landing_in_holes(const SimulatedPool& pool, const Chunk& chunk,
                                        const std::vector<DevId>& unwanted, Floor floor) {
  const Layout& layout = *pool.layout;
  Devices own;
  for (const DevId id : chunk.devids()) own.push_back(&layout.device(id));
  Devices targets = own;
  std::erase_if(targets, [&](const Device* device) { return std::ranges::count(unwanted, device->id) > 0; });
  Acceptance acceptable = [&](const Chunk& landed) {
    // A sliver of data that grew would leave a sliver behind when it left, and so on for ever.
    const bool no_worse = chunk.kind == Kind::data ? landed.stripe_length() <= chunk.stripe_length()
                                                   : cost(layout, landed) <= cost(layout, chunk);
    return no_worse && may_hold(layout, chunk, landed) &&
           std::ranges::all_of(landed.stripes, [&](const Stripe& stripe) {
             return among(targets, stripe.devid) || stripe.offset < pool.allocator.last_extent_end(stripe.devid);
           });
  };
  if (is_striped_data(chunk) && cost(layout, chunk) != kWanted) {
    const auto better = target_sets(pool, chunk);
    if (better.empty()) return std::nullopt;
    targets = better.front();
  } else if (!geometry(chunk.profile).striped || targets.empty()) {
    targets = own;
    acceptable = [&](const Chunk& landed) { return landed.devids() == chunk.devids(); };
  }
  auto outcome = land_on(pool, chunk, targets, acceptable, floor);
  auto* landing = std::get_if<Landing>(&outcome);
  return landing != nullptr ? std::optional(std::move(*landing)) : std::nullopt;
}

}  // namespace tierd
