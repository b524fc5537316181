#include "policies/goal.hpp"

#include <algorithm>
#include <map>

namespace tierd {
namespace {

size_t shared_disks(const Layout& layout, const Chunk& chunk) {
  const auto ids = chunk.devids();
  size_t shared = 0;
  for (auto id = ids.begin(); id != ids.end(); ++id) {
    const auto shares = [&](DevId earlier) { return layout.device(earlier).shares_disk_with(layout.device(*id)); };
    if (std::any_of(ids.begin(), id, shares)) ++shared;
  }
  return shared;
}

bool redundant(const Geometry& shape) { return shape.mirrored() || shape.parity > 0; }

bool may_receive(const Device& device, const Chunk& chunk) {
  if (chunk.touches(device.id)) return true;
  if (cost(device.role, chunk.kind) == kForbidden) return false;
  if (device.role_by_hand) return true;
  // An SSD may store two identical writes in one place, so dup protects less there.
  if (chunk.profile == Profile::dup && device.role == Role::prefer_metadata) return false;
  return !device.temporary;
}

bool is_stray(const Layout& layout, const Chunk& chunk, const Geometry& shape) {
  const auto best = pick(layout, chunk, shape, destinations(layout, chunk));
  return !best.empty() && cost(best, chunk.kind, shape) < cost(layout, chunk);
}

}  // namespace

Cost cost(Role role, Kind kind) {
  const bool data = kind == Kind::data;
  switch (role) {
    case Role::prefer_data:
      return data ? kWanted : kTolerated;
    case Role::prefer_metadata:
      return data ? kTolerated : kWanted;
    case Role::metadata_only:
      return data ? kForbidden : kWanted;
    case Role::data_only:
      return data ? kWanted : kForbidden;
    case Role::prefer_none:
      return kLastResort;
    case Role::none:
      break;
  }
  return kForbidden;
}

Cost cost(const Layout& layout, const Chunk& chunk) {
  Cost total = 0;
  for (const Stripe& stripe : chunk.stripes) total += cost(layout.device(stripe.devid).role, chunk.kind);
  return total;
}

Cost cost(const std::vector<const Device*>& devices, Kind kind, const Geometry& shape) {
  Cost total = 0;
  for (const Device* device : devices) total += cost(device->role, kind) * shape.stripes_per_device;
  return total;
}

std::vector<const Device*> destinations(const Layout& layout, const Chunk& chunk) {
  std::vector<const Device*> devices;
  for (const Device& device : layout.devices) {
    if (may_receive(device, chunk)) devices.push_back(&device);
  }
  std::ranges::stable_sort(devices, {}, [&](const Device* device) { return cost(device->role, chunk.kind); });
  return devices;
}

std::vector<const Device*> pick(const Layout& layout, const Chunk& chunk, const Geometry& shape,
                                const std::vector<const Device*>& candidates) {
  size_t may_share = redundant(shape) ? shared_disks(layout, chunk) : candidates.size();
  std::vector<const Device*> picked;
  for (const Device* device : candidates) {
    // Leaving out a device as good as the best would narrow the stripe for nothing.
    const bool widens = shape.striped && cost(device->role, chunk.kind) == cost(candidates.front()->role, chunk.kind);
    if (picked.size() >= shape.min_devices && !widens) break;
    if (std::ranges::any_of(picked, [&](const Device* other) { return other->shares_disk_with(*device); })) {
      if (may_share == 0) continue;
      --may_share;
    }
    picked.push_back(device);
  }
  if (picked.size() < shape.min_devices) picked.clear();
  return picked;
}

bool may_hold(const Layout& layout, const Chunk& chunk, const Chunk& landed) {
  if (redundant(geometry(chunk.profile)) && shared_disks(layout, landed) > shared_disks(layout, chunk)) return false;
  return std::ranges::all_of(landed.stripes,
                             [&](const Stripe& stripe) { return may_receive(layout.device(stripe.devid), chunk); });
}

bool improves(const Layout& layout, const Chunk& chunk, const Chunk& landed) {
  return cost(layout, landed) < cost(layout, chunk) && may_hold(layout, chunk, landed);
}

Bytes reach(const Layout& layout, const Chunk& chunk, Kind kind, Cost unwanted) {
  Bytes furthest = 0;
  for (const Stripe& stripe : chunk.stripes) {
    if (cost(layout.device(stripe.devid).role, kind) >= unwanted) furthest = std::max(furthest, stripe.offset);
  }
  return furthest;
}

bool is_striped_data(const Chunk& chunk) { return chunk.kind == Kind::data && geometry(chunk.profile).striped; }

bool plugs_hole(const Chunk& chunk, const Chunk& landed) {
  return is_striped_data(chunk) && 2 * landed.stripe_length() <= chunk.stripe_length();
}

std::vector<const Chunk*> strays(const Layout& layout) {
  std::vector<const Chunk*> found;
  for (const Kind kind : {Kind::metadata, Kind::system, Kind::data}) {
    const Geometry shape = layout.geometry_of(kind);
    std::map<std::vector<DevId>, bool> verdicts;
    std::vector<std::pair<Bytes, const Chunk*>> ranked;
    for (const Chunk& chunk : layout.chunks) {
      if (chunk.kind != kind || cost(layout, chunk) == kWanted) continue;
      const auto [verdict, is_new] = verdicts.try_emplace(chunk.devids());
      if (is_new) verdict->second = is_stray(layout, chunk, shape);
      // Moved blocks fill the oldest chunks first, so starting with the newest copies the fewest twice.
      // Data is cleared from the end of a device, which leaves no hole.
      if (verdict->second)
        ranked.emplace_back(kind == Kind::data ? reach(layout, chunk, kind, kTolerated) : chunk.start, &chunk);
    }
    std::ranges::sort(ranked, std::greater{});
    for (const auto& entry : ranked) found.push_back(entry.second);
  }
  return found;
}

bool dup_needs_consent(const Layout& layout, Kind kind) {
  const auto detected_ssd = [](const Device& d) { return d.role == Role::prefer_metadata && !d.role_by_hand; };
  const auto left_behind = [&](const Chunk& chunk) {
    return chunk.kind == kind && chunk.profile == Profile::dup && cost(layout, chunk) != kWanted;
  };
  return std::ranges::any_of(layout.devices, detected_ssd) && std::ranges::any_of(layout.chunks, left_behind);
}

std::vector<DevId> devices_up_to(const Layout& layout, Kind kind, Cost most) {
  std::vector<DevId> ids;
  for (const Device& device : layout.devices) {
    if (cost(device.role, kind) <= most) ids.push_back(device.id);
  }
  return ids;
}

std::optional<Kind> kind_without_a_home(const Layout& layout) {
  for (const Kind kind : {Kind::metadata, Kind::data}) {
    const size_t admitted = devices_up_to(layout, kind, kLastResort).size();
    if (admitted < layout.devices.size() && admitted < layout.geometry_of(kind).min_devices) return kind;
  }
  return std::nullopt;
}

}  // namespace tierd
