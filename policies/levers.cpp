#include "policies/levers.hpp"

#include <algorithm>
#include <functional>

#include "policies/goal.hpp"
#include "policies/room.hpp"
#include "policies/tunables.hpp"

namespace tierd {
namespace {

using Devices = std::vector<const Device*>;

bool among(const Devices& devices, DevId id) {
  return std::ranges::any_of(devices, [&](const Device* device) { return device->id == id; });
}

// The sets of devices that would be a gain, best first. Each next one does without the tightest device before it.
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

Bytes least_unallocated(const Scene& scene, const Devices& devices) {
  Bytes least = ~Bytes{0};
  for (const Device* device : devices) least = std::min(least, scene.allocator.unallocated(device->id));
  return least;
}

// How much unallocated space rivals may keep, from the most comfortable lead to the least that works.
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

// Shrinks the device until it has `level` unallocated, but never below its last extent.
void fence_down(Scene& scene, DevId id, Bytes level, std::vector<Fence>& fences) {
  Allocator& allocator = scene.allocator;
  const Bytes excess = minus_or_zero(allocator.unallocated(id), level);
  const Bytes from = allocator.size(id);
  const Bytes to = std::max({round_down(from - excess, MiB), allocator.last_extent_end(id), tunables::kSmallestDevice});
  if (excess == 0 || to >= from) return;
  allocator.resize(id, to);
  fences.push_back({id, from, to});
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

std::optional<Obstacle> danger(const Scene& scene, std::optional<Bytes> floor) {
  if (scene.metadata_room() < scene.metadata_room_needed()) return Obstacle::metadata_room;
  if (floor && scene.visible_free() < *floor) return Obstacle::free_space_floor;
  return std::nullopt;
}

std::variant<Steering, Obstacle> steer_to(const Scene& scene, const Chunk& chunk, const Devices& targets,
                                          const Acceptance& acceptable, std::optional<Bytes> min_free) {
  // A lead of a single chunk is enough only where no lever could widen it.
  if (const auto landed = landings(scene, chunk, acceptable, min_free ? 1 : 0)) {
    if (const auto obstacle = danger(scene, std::nullopt)) return *obstacle;
    return Steering{{}, landed->back().devids(), *landed, scene.visible_free()};
  }
  if (!min_free) return Obstacle::needs_lever;
  Obstacle nearest = Obstacle::holes;
  for (const Bytes level : rival_levels(scene, chunk.kind, targets, 0)) {
    Scene fenced = scene;
    std::vector<Fence> fences;
    for (const Device& device : scene.layout->devices) {
      if (!among(targets, device.id)) fence_down(fenced, device.id, level, fences);
    }
    const auto landed = landings(fenced, chunk, acceptable, 0);
    if (!landed) continue;
    const auto obstacle = danger(fenced, fences.empty() ? std::nullopt : min_free);
    if (!obstacle) return Steering{fences, landed->back().devids(), *landed, fenced.visible_free()};
    nearest = std::max(nearest, *obstacle);
  }
  return nearest;
}

// raid10 takes devices in pairs. With an odd one among the targets, the sliver that no fence takes from an empty rival
// completes a pair, so it may be better to fence the odd one too.
std::variant<Steering, Obstacle> steer_in_pairs(const Scene& scene, const Chunk& chunk, const Devices& targets,
                                                std::optional<Bytes> min_free) {
  const auto towards = [&](const Devices& set) {
    return steer_to(scene, chunk, set, no_worse_than(scene, chunk, set), min_free);
  };
  const auto merit = [&](const std::variant<Steering, Obstacle>& outcome) {
    const auto* steering = std::get_if<Steering>(&outcome);
    return std::pair(steering != nullptr, steering != nullptr && !plugs_hole(chunk, steering->new_chunks.front()));
  };
  auto best = towards(targets);
  if (!is_striped_data(chunk) || targets.size() % scene.allocator.shape(chunk.kind).device_multiple == 0) return best;
  for (auto odd = targets.rbegin(); odd != targets.rend() && !merit(best).second; ++odd) {
    Devices even = targets;
    std::erase(even, *odd);
    if (auto outcome = towards(even); merit(outcome) > merit(best)) best = std::move(outcome);
  }
  return best;
}

// Fills the rivals with data chunks down to `level`, while fences keep those chunks off the metadata's devices.
Reservation fill_rivals(const Scene& scene, const Devices& targets, Bytes level) {
  Reservation reserve{.after = scene};
  Allocator& allocator = reserve.after.allocator;
  const Bytes held_at =
      allocator.shape(Kind::data).striped ? 0 : minus_or_zero(level, 2 * allocator.stripe_size(Kind::data));
  for (const Device& device : scene.layout->devices) {
    if (cost(device.role, Kind::data) != kWanted) fence_down(reserve.after, device.id, held_at, reserve.fences);
  }
  const auto too_roomy = [&](const Stripe& s) {
    return !among(targets, s.devid) && allocator.unallocated(s.devid) > level;
  };
  for (auto next = allocator.predict(Kind::data); next; next = allocator.predict(Kind::data)) {
    if (cost(*scene.layout, *next) != kWanted || std::ranges::none_of(next->stripes, too_roomy)) break;
    allocator.add(*next);
    reserve.bytes += next->length;
  }
  return reserve;
}

}  // namespace

Bytes Scene::visible_free() const {
  return free_inside[Kind::data] + visible_room(allocator.shape(Kind::data), allocator.unallocated_for(Kind::data));
}

Bytes Scene::metadata_room() const {
  return free_inside[Kind::metadata] +
         true_room(allocator.shape(Kind::metadata), allocator.unallocated_for(Kind::metadata));
}

Bytes Scene::metadata_room_needed() const {
  return (2 + layout->devices.size()) * allocator.stripe_size(Kind::metadata);
}

std::variant<Steering, Obstacle> steer(const Scene& scene, const Chunk& chunk, std::optional<Bytes> min_free) {
  Obstacle nearest = Obstacle::no_room;
  for (const Devices& targets : target_sets(scene, chunk)) {
    auto outcome = steer_in_pairs(scene, chunk, targets, min_free);
    if (std::holds_alternative<Steering>(outcome)) return outcome;
    nearest = std::max(nearest, std::get<Obstacle>(outcome));
  }
  return nearest;
}

std::variant<Reservation, Obstacle> reserve_for(const Scene& scene, const Chunk& chunk, Bytes to_move, Bytes min_free) {
  Obstacle nearest = Obstacle::no_room;
  for (const Devices& targets : target_sets(scene, chunk)) {
    // Each move takes room from the targets and gives as much to their rivals.
    for (const Bytes level : rival_levels(scene, chunk.kind, targets, 2 * to_move)) {
      Reservation reserve = fill_rivals(scene, targets, level);
      if (reserve.bytes == 0) continue;
      const Bytes room = scene.free_inside[Kind::data] + reserve.bytes;
      const auto dip = static_cast<Bytes>(tunables::kReserveDip * real(scene.visible_free()));
      reserve.after.free_inside[Kind::data] = minus_or_zero(room, dip + GiB);
      reserve.lowest_free = reserve.after.visible_free();
      if (const auto obstacle = danger(reserve.after, min_free)) {
        nearest = std::max(nearest, *obstacle);
        continue;
      }
      for (const Fence& fence : reserve.fences) reserve.after.allocator.resize(fence.devid, fence.from);
      reserve.after.free_inside[Kind::data] = room - reserve.bytes / (GiB / tunables::kReservePin);
      const auto outcome = steer_to(reserve.after, chunk, targets, no_worse_than(scene, chunk, targets), min_free);
      if (std::holds_alternative<Steering>(outcome)) return reserve;
      nearest = std::max(nearest, std::get<Obstacle>(outcome));
    }
  }
  return nearest;
}

std::optional<Steering> steer_inward(const Scene& scene, const Chunk& chunk, const std::vector<DevId>& unwanted,
                                     Bytes min_free) {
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
  auto outcome = steer_to(scene, chunk, targets, acceptable, min_free);
  auto* steering = std::get_if<Steering>(&outcome);
  return steering != nullptr ? std::optional(std::move(*steering)) : std::nullopt;
}

std::vector<Fence> standing_fences(const Layout& layout, Bytes min_free) {
  Scene scene = Scene::of(layout);
  if (devices_up_to(layout, Kind::data, kWanted).size() < layout.geometry_of(Kind::data).min_devices) return {};
  std::vector<Fence> fences;
  for (const Device& device : layout.devices) {
    if (cost(device.role, Kind::data) != kWanted) fence_down(scene, device.id, 0, fences);
  }
  return danger(scene, min_free + tunables::kStandingFenceMargin) ? std::vector<Fence>{} : fences;
}

}  // namespace tierd
