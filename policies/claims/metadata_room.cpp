#include "policies/claims/metadata_room.hpp"

#include <algorithm>
#include <bit>

#include "policies/claims/goal.hpp"
#include "policies/core/tunables.hpp"
#include "policies/model/room.hpp"

namespace tierd {

Bytes metadata_in_use(const Layout& layout) {
  Bytes allocated = 0;
  for (const Chunk& chunk : layout.chunks) allocated += chunk.kind == Kind::metadata ? chunk.length : 0;
  return minus_or_zero(allocated, layout.free_inside[Kind::metadata]);
}

Bytes room_on_ssds(const Geometry& shape, const std::vector<Bytes>& amounts) {
  if (amounts.empty()) return 0;
  return amounts.size() < shape.min_devices ? std::ranges::min(amounts) : true_room(shape, amounts);
}

Bytes automatic_metadata_room(const Layout& layout) {
  std::vector<Bytes> all;
  std::vector<Bytes> ssds;
  for (const Device& device : layout.devices) {
    all.push_back(device.size);
    if (cost(device.role, kMetadataOnSsds) == kWanted) ssds.push_back(device.size);
  }
  const Bytes used = metadata_in_use(layout);
  const Bytes on_ssds = room_on_ssds(layout.geometry_of(Kind::metadata), ssds);
  const Bytes when_full = share_of(true_room(layout.geometry_of(Kind::data), all), tunables::kMetadataShareOfPool);
  const Bytes forecast = std::min(minus_or_zero(when_full, used), share_of(on_ssds, tunables::kForecastShareOfSsds));
  const Bytes least =
      std::min(tunables::kFewestChunksOfRoom * std::min(layout.chunk_size[Kind::metadata], GiB), on_ssds / 2);
  // In steps, so that the figure holds still while metadata grows a little.
  return round_up(std::max({used, forecast, least}), 256 * MiB);
}

void share_out_metadata_room(Layout& layout, Bytes room) {
  std::vector<Bytes> spare;
  for (const Device& device : layout.devices) spare.push_back(device.size);
  for (const Chunk& chunk : layout.chunks) {
    if (chunk.kind == Kind::data) continue;
    for (const Stripe& stripe : chunk.stripes) {
      Bytes& left = spare[place_of(stripe.devid, layout.devices)];
      left = minus_or_zero(left, chunk.stripe_length());
    }
  }
  for (const Chunk* stray : strays(layout, Kind::metadata)) room += stray->length;
  const auto shares_at = [&](Bytes level) {
    std::vector<Bytes> shares;
    for (size_t place = 0; place < spare.size(); ++place) {
      if (cost(layout.devices[place].role, kMetadataOnSsds) == kWanted) shares.push_back(std::min(level, spare[place]));
    }
    return shares;
  };
  // The lowest level that, kept free on every SSD that has as much, gives all the room that they can give.
  const Geometry shape = layout.geometry_of(Kind::metadata);
  const Bytes most = std::ranges::max(spare);
  room = std::min(room, room_on_ssds(shape, shares_at(most)));
  Bytes level = std::bit_ceil(most);
  for (Bytes step = level; step >= MiB; step /= 2) {
    if (step <= level && room_on_ssds(shape, shares_at(level - step)) >= room) level -= step;
  }
  for (size_t place = 0; place < spare.size(); ++place) {
    Device& device = layout.devices[place];
    device.metadata_reserved = cost(device.role, kMetadataOnSsds) == kWanted ? std::min(level, spare[place]) : 0;
  }
}

}  // namespace tierd
