#include "policies/model/device_map.hpp"

#include <algorithm>

namespace tierd {

std::vector<Stripe> copies_of(const Chunk& chunk, Bytes address) {
  const Geometry shape = geometry(chunk.profile);
  const size_t width = chunk.stripes.size();
  const Bytes unit = (address - chunk.start) / kStripeUnit;
  const Bytes row = unit / shape.data_stripes(width);
  const Bytes column = unit % shape.data_stripes(width);
  const size_t first = shape.parity > 0 ? (column + row) % width : column * shape.copies;
  std::vector<Stripe> copies;
  for (size_t index = first; index < first + (shape.mirrored() ? shape.copies : 1); ++index) {
    const Stripe& stripe = chunk.stripes[index];
    copies.push_back({stripe.devid, stripe.offset + row * kStripeUnit + (address - chunk.start) % kStripeUnit});
  }
  return copies;
}

DeviceMap::DeviceMap(const Layout& layout) {
  for (const Chunk& chunk : layout.chunks) {
    for (size_t index = 0; index < chunk.stripes.size(); ++index)
      entries_.push_back({{chunk.stripes[index].devid, chunk.stripes[index].offset}, &chunk, index});
  }
  std::ranges::sort(entries_, {}, &Entry::start);
}

std::optional<DeviceMap::Place> DeviceMap::find(DevId devid, Bytes offset) const {
  const auto after = std::ranges::upper_bound(entries_, std::pair(devid, offset), {}, &Entry::start);
  if (after == entries_.begin()) return std::nullopt;
  const auto& [start, chunk, stripe] = *(after - 1);
  const Bytes into = offset - start.second;
  if (start.first != devid || into >= chunk->stripe_length()) return std::nullopt;

  const Geometry shape = geometry(chunk->profile);
  const size_t width = chunk->stripes.size();
  const Bytes row = into / kStripeUnit;
  // With parity, each row begins one device further on.
  const Bytes column = shape.parity > 0 ? (stripe + width - row % width) % width : stripe / shape.copies;
  if (column >= shape.data_stripes(width)) return std::nullopt;
  return Place{chunk, chunk->start + (row * shape.data_stripes(width) + column) * kStripeUnit + into % kStripeUnit};
}

}  // namespace tierd
