#include "policies/claims/goal.hpp"

#include <algorithm>
#include <map>
#include <tuple>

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

Cost cost_as(const Layout& layout, const Chunk& chunk, Affinity affinity) {
  Cost total = 0;
  for (const Stripe& stripe : chunk.stripes) total += cost(layout.device(stripe.devid).role, affinity);
  return total;
}

bool redundant(const Geometry& shape) { return shape.mirrored() || shape.parity > 0; }

bool may_receive(const Device& device, const Chunk& chunk) {
  if (chunk.touches(device.id)) return true;
  if (cost(device.role, chunk.affinity()) == kForbidden) return false;
  if (device.role_by_hand) return true;
  // An SSD may store two identical writes in one place, so dup protects less there.
  if (chunk.profile == Profile::dup && device.role == Role::prefer_metadata) return false;
  return !device.temporary;
}

bool is_stray(const Layout& layout, const Chunk& chunk, const Geometry& shape) {
  const auto best = pick(layout, chunk, shape, destinations(layout, chunk));
  return !best.empty() && cost(best, chunk.affinity(), shape) < cost(layout, chunk);
}

bool loses_ssds(const Layout& layout, const Chunk& chunk, const Geometry& shape) {
  const auto ids = chunk.devids();
  const auto now = std::ranges::count_if(ids, [&](DevId id) { return layout.device(id).is_ssd; });
  // A stripe is as slow as its slowest device.
  if (shape.striped && now < std::ssize(ids)) return false;
  const auto best = pick(layout, chunk, shape, destinations(layout, chunk));
  const auto then = std::ranges::count_if(best, &Device::is_ssd);
  return then * std::ssize(ids) < now * std::ssize(best);
}

}  // namespace

Cost cost(const Layout& layout, const Chunk& chunk) { return cost_as(layout, chunk, chunk.affinity()); }

Cost cost(const std::vector<const Device*>& devices, Affinity affinity, const Geometry& shape) {
  Cost total = 0;
  for (const Device* device : devices) total += cost(device->role, affinity) * shape.stripes_per_device;
  return total;
}

std::vector<const Device*> destinations(const Layout& layout, const Chunk& chunk) {
  std::vector<const Device*> devices;
  for (const Device& device : layout.devices) {
    if (may_receive(device, chunk)) devices.push_back(&device);
  }
  std::ranges::stable_sort(devices, {}, [&](const Device* device) { return cost(device->role, chunk.affinity()); });
  return devices;
}

std::vector<const Device*> pick(const Layout& layout, const Chunk& chunk, const Geometry& shape,
                                const std::vector<const Device*>& candidates) {
  size_t may_share = redundant(shape) ? shared_disks(layout, chunk) : candidates.size();
  std::vector<const Device*> picked;
  for (const Device* device : candidates) {
    // Leaving out a device as good as the best would narrow the stripe for nothing.
    const bool widens =
        shape.striped && cost(device->role, chunk.affinity()) == cost(candidates.front()->role, chunk.affinity());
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
  return cost_as(layout, landed, chunk.affinity()) < cost(layout, chunk) && may_hold(layout, chunk, landed);
}

Bytes reach(const Layout& layout, const Chunk& chunk, Affinity affinity, Cost unwanted) {
  Bytes furthest = 0;
  for (const Stripe& stripe : chunk.stripes) {
    if (cost(layout.device(stripe.devid).role, affinity) >= unwanted) furthest = std::max(furthest, stripe.offset);
  }
  return furthest;
}

bool is_striped_data(const Chunk& chunk) { return chunk.kind == Kind::data && geometry(chunk.profile).striped; }

bool plugs_hole(const Chunk& chunk, const Chunk& landed) {
  return is_striped_data(chunk) && chunk.affinity() != kDataOnSsds &&
         2 * landed.stripe_length() <= chunk.stripe_length();
}

std::vector<const Chunk*> strays(const Layout& layout, Kind kind) {
  const Geometry shape = layout.geometry_of(kind);
  std::map<std::pair<Affinity, std::vector<DevId>>, bool> verdicts;
  std::vector<std::pair<Bytes, const Chunk*>> ranked;
  for (const Chunk& chunk : layout.chunks) {
    if (chunk.kind != kind || cost(layout, chunk) == kWanted) continue;
    const auto [verdict, is_new] = verdicts.try_emplace({chunk.affinity(), chunk.devids()});
    if (is_new) verdict->second = is_stray(layout, chunk, shape);
    // Moved blocks fill the oldest chunks first, so starting with the newest copies the fewest twice.
    // Data is cleared from the end of a device, which leaves no hole.
    if (verdict->second)
      ranked.emplace_back(kind == Kind::data ? reach(layout, chunk, chunk.affinity(), kTolerated) : chunk.start,
                          &chunk);
  }
  std::ranges::sort(ranked, std::greater{});
  std::vector<const Chunk*> found;
  found.reserve(ranked.size());
  for (const auto& entry : ranked) found.push_back(entry.second);
  return found;
}

std::vector<const Chunk*> strays(const Layout& layout) {
  std::vector<const Chunk*> found;
  for (const Kind kind : {Kind::metadata, Kind::system, Kind::data})
    std::ranges::copy(strays(layout, kind), std::back_inserter(found));
  return found;
}

Bytes bytes_slowed(const Layout& layout, const std::vector<const Chunk*>& strays) {
  PerKind<Geometry> shapes;
  for (const Kind kind : kKinds) shapes[kind] = layout.geometry_of(kind);
  std::map<std::tuple<Kind, Affinity, std::vector<DevId>>, bool> verdicts;
  Bytes slowed = 0;
  for (const Chunk* chunk : strays) {
    const auto [verdict, is_new] = verdicts.try_emplace({chunk->kind, chunk->affinity(), chunk->devids()});
    if (is_new) verdict->second = loses_ssds(layout, *chunk, shapes[chunk->kind]);
    if (verdict->second) slowed += chunk->used;
  }
  return slowed;
}

bool dup_needs_consent(const Layout& layout, Kind kind) {
  const auto detected_ssd = [](const Device& d) { return d.role == Role::prefer_metadata && !d.role_by_hand; };
  const auto left_behind = [&](const Chunk& chunk) {
    return chunk.kind == kind && chunk.profile == Profile::dup && cost(layout, chunk) != kWanted;
  };
  return std::ranges::any_of(layout.devices, detected_ssd) && std::ranges::any_of(layout.chunks, left_behind);
}

std::optional<Kind> kind_without_a_home(const Layout& layout) {
  for (const Kind kind : {Kind::metadata, Kind::data}) {
    const size_t admitted = devices_up_to(layout, usual_affinity(kind), kLastResort).size();
    if (admitted < layout.devices.size() && admitted < layout.geometry_of(kind).min_devices) return kind;
  }
  return std::nullopt;
}

FastCopies fast_copies(const Layout& layout) {
  FastCopies copies{.fewest = ~size_t{0}, .of = geometry(layout.profile(Kind::metadata)).copies};
  double total = 1e-9;
  for (const Chunk& chunk : layout.chunks) {
    if (chunk.kind != Kind::metadata) continue;
    const auto is_fast = [&](const Stripe& stripe) {
      return cost(layout.device(stripe.devid).role, chunk.affinity()) == kWanted;
    };
    const auto fast = static_cast<size_t>(std::ranges::count_if(chunk.stripes, is_fast));
    copies.fewest = std::min(copies.fewest, fast * copies.of / chunk.stripes.size());
    copies.slow_share += real(chunk.used) * (1 - real(fast) / real(chunk.stripes.size()));
    total += real(chunk.used);
  }
  copies.fewest = std::min(copies.fewest, copies.of);
  copies.slow_share /= total;
  return copies;
}

}  // namespace tierd
