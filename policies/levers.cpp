#include "policies/levers.hpp"

#include <algorithm>
#include <functional>

#include "policies/goal.hpp"
#include "policies/tunables.hpp"

namespace tierd {
namespace {

Bytes least_unallocated(const Scene& scene, const Devices& devices) {
  Bytes least = ~Bytes{0};
  for (const Device* device : devices) least = std::min(least, scene.allocator.unallocated(device->id));
  return least;
}

using Acceptance = std::function<bool(const Chunk& landed)>;

Acceptance no_worse_than(const Scene& scene, const Chunk& chunk, const Devices& targets) {
  const Cost aim = cost(targets, chunk.kind, scene.allocator.shape(chunk.kind));
  return [&layout = *scene.layout, &chunk, aim](const Chunk& landed) {
    return cost(layout, landed) <= aim && improves(layout, chunk, landed);
  };
}

// The next chunks, if all that are needed to hold `chunk`, and `spare` more, are acceptable.
std::optional<std::vector<Chunk>> landings(const Scene& scene, const Chunk& chunk, const Acceptance& acceptable,
                                           int spare) {
  Allocator allocator = scene.allocator;
  std::vector<Chunk> landed;
  Bytes plugged = 0;
  for (Bytes room = 0; room <= minus_or_zero(chunk.used, 1) || spare-- > 0;) {
    const auto next = allocator.predict(chunk.kind);
    if (!next) return std::nullopt;
    const bool good = acceptable(*next);
    plugged += good ? 0 : next->stripe_length();
    if (!good && (!plugs_hole(chunk, *next) || plugged >= chunk.stripe_length())) return std::nullopt;
    allocator.add(*next);
    if (room <= minus_or_zero(chunk.used, 1)) landed.push_back(*next);
    room += good ? next->length : 0;
  }
  return landed;
}

std::variant<Steering, Obstacle> steer_to(const Scene& scene, const Chunk& chunk, const Devices& targets,
                                          const Acceptance& acceptable, std::optional<Floor> floor,
                                          const Device* spared = nullptr) {
  // A lead of a single chunk is enough only where no lever could widen it.
  if (const auto landed = landings(scene, chunk, acceptable, floor ? 1 : 0)) {
    if (const auto obstacle = scene.danger(std::nullopt)) return *obstacle;
    return Steering{{}, landed->back().devids(), *landed, scene.visible_free()};
  }
  if (!floor) return Obstacle::needs_lever;
  Obstacle nearest = Obstacle::holes;
  for (const Bytes level : rival_levels(scene, chunk.kind, targets, 0)) {
    Scene fenced = scene;
    std::vector<Fence> fences;
    for (const Device& device : scene.layout->devices) {
      if (among(targets, device.id)) continue;
      fenced.fence_down(device.id, &device == spared ? least_unallocated(scene, targets) / 2 : level, fences);
    }
    const auto landed = landings(fenced, chunk, acceptable, 0);
    if (!landed) continue;
    const auto obstacle = fenced.danger(fences.empty() ? std::nullopt : floor);
    if (!obstacle) return Steering{fences, landed->back().devids(), *landed, fenced.visible_free()};
    nearest = std::max(nearest, *obstacle);
  }
  return nearest;
}

// raid10 takes devices in pairs. With an odd one among the targets, the sliver that no fence takes from an empty rival
// completes a pair, so it may be better to fence the odd one too.
std::variant<Steering, Obstacle> steer_in_pairs(const Scene& scene, const Chunk& chunk, const Devices& targets,
                                                std::optional<Floor> floor) {
  const auto towards = [&](const Devices& set) {
    return steer_to(scene, chunk, set, no_worse_than(scene, chunk, set), floor);
  };
  const auto merit = [&](const std::variant<Steering, Obstacle>& outcome) {
    const auto* steering = std::get_if<Steering>(&outcome);
    return std::pair(steering != nullptr, steering != nullptr && !plugs_hole(chunk, steering->new_chunks.front()));
  };
  auto best = towards(targets);
  if (!is_striped_data(chunk) || scene.allocator.shape(chunk.kind).device_multiple == 1) return best;
  if (targets.size() % 2 == 0) {
    // The least roomy of an odd number is left out, so one rival can keep room for a copy of the metadata.
    for (const Device& spared : scene.layout->devices) {
      if (merit(best).first || std::get<Obstacle>(best) != Obstacle::metadata_room) break;
      if (among(targets, spared.id)) continue;
      auto outcome = steer_to(scene, chunk, targets, no_worse_than(scene, chunk, targets), floor, &spared);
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

std::vector<Devices> target_sets(const Scene& scene, const Chunk& chunk) {
  const Allocator& allocator = scene.allocator;
  const Geometry& shape = allocator.shape(chunk.kind);
  const auto room = [&](const Device* device) { return allocator.unallocated(device->id); };
  Devices candidates = destinations(*scene.layout, chunk);
  std::erase_if(candidates, [&](const Device* d) { return !allocator.fits_whole_stripe(d->id, chunk.kind); });
  std::ranges::stable_sort(candidates, {},
                           [&](const Device* d) { return std::pair(cost(d->role, chunk.kind), ~room(d)); });

  // Striped data that settled for less would only go from one hole to another.
  const size_t most = is_striped_data(chunk) ? 1 : 4;
  std::vector<Devices> sets;
  while (sets.size() < most) {
    Devices picked = pick(*scene.layout, chunk, shape, candidates);
    if (picked.empty() || cost(picked, chunk.kind, shape) >= cost(*scene.layout, chunk)) break;
    std::erase(candidates, std::ranges::min(picked, {}, room));
    sets.push_back(std::move(picked));
  }
  return sets;
}

std::vector<Bytes> rival_levels(const Scene& scene, Kind kind, const Devices& targets, Bytes extra_lead) {
  const Geometry& shape = scene.allocator.shape(kind);
  if (shape.striped) return {0};
  const Bytes level = least_unallocated(scene, targets);
  const Bytes stripe =
      scene.allocator.stripe_size(kind == Kind::data ? kind : Kind::metadata) * shape.stripes_per_device;
  const Bytes generous = std::min(tunables::kGenerousLead, level / 8) + std::min(extra_lead, level / 2);
  std::vector<Bytes> levels;
  for (const Bytes lead : {std::max(generous, 3 * stripe), 2 * stripe, MiB})
    levels.push_back(minus_or_zero(level, lead));
  return levels;
}

std::variant<Steering, Obstacle> steer(const Scene& scene, const Chunk& chunk, std::optional<Floor> floor) {
  Obstacle nearest = Obstacle::no_room;
  for (const Devices& targets : target_sets(scene, chunk)) {
    auto outcome = steer_in_pairs(scene, chunk, targets, floor);
    if (std::holds_alternative<Steering>(outcome)) return outcome;
    nearest = std::max(nearest, std::get<Obstacle>(outcome));
  }
  return nearest;
}

std::variant<Steering, Obstacle> steer_onto(const Scene& scene, const Chunk& chunk, const Devices& targets,
                                            Floor floor) {
  return steer_to(scene, chunk, targets, no_worse_than(scene, chunk, targets), floor);
}

std::optional<Steering> steer_inward(const Scene& scene, const Chunk& chunk, const std::vector<DevId>& unwanted,
                                     Floor floor) {
  const Layout& layout = *scene.layout;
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
             return among(targets, stripe.devid) || stripe.offset < scene.allocator.last_extent_end(stripe.devid);
           });
  };
  if (is_striped_data(chunk)) {
    const auto better = target_sets(scene, chunk);
    if (better.empty()) return std::nullopt;
    targets = better.front();
  } else if (!geometry(chunk.profile).striped || targets.empty()) {
    targets = own;
    acceptable = [&](const Chunk& landed) { return landed.devids() == chunk.devids(); };
  }
  auto outcome = steer_to(scene, chunk, targets, acceptable, floor);
  auto* steering = std::get_if<Steering>(&outcome);
  return steering != nullptr ? std::optional(std::move(*steering)) : std::nullopt;
}

std::vector<Fence> standing_fences(const Layout& layout, Floor floor) {
  Scene scene = Scene::of(layout);
  if (devices_up_to(layout, Kind::data, kWanted).size() < layout.geometry_of(Kind::data).min_devices) return {};
  std::vector<Fence> fences;
  for (const Device& device : layout.devices) {
    if (cost(device.role, Kind::data) != kWanted) scene.fence_down(device.id, 0, fences);
  }
  return scene.danger(Floor{floor.free + tunables::kStandingFenceMargin, floor.total_size}) ? std::vector<Fence>{}
                                                                                            : fences;
}

}  // namespace tierd
