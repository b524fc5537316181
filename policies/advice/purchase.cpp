#include "policies/advice/purchase.hpp"

#include <algorithm>

#include "policies/claims/goal.hpp"
#include "policies/claims/metadata_room.hpp"
#include "policies/core/tunables.hpp"
#include "policies/levers/levers.hpp"
#include "policies/model/room.hpp"

namespace tierd {
namespace {

constexpr Bytes kSizeStep = 16 * GiB;
constexpr double kSmallDataSlack = 1.25;  // deleted files leave gaps in their chunks

// With its copies or parity, on this many devices.
Bytes raw_size(const Geometry& shape, size_t devices, Bytes amount) {
  const size_t width = std::max(devices, shape.min_devices);
  return amount * shape.copies * width / (width - shape.parity);
}

// For the pool as it is, once it has the SSDs that it needs.
Bytes working_room_with(Layout layout, size_t added, size_t ssds_needed) {
  layout.devices.resize(layout.devices.size() - added);
  const auto ssds = static_cast<size_t>(std::ranges::count_if(layout.devices, &Device::is_ssd));
  const SimulatedPool pool = SimulatedPool::of(layout);
  return pool.metadata_free_needed() + minus_or_zero(ssds_needed, ssds) * pool.allocator.stripe_size(Kind::metadata);
}

Bytes small_files_in(const FileChunk& chunk) { return chunk.size_class == SizeClass::small ? chunk.held : 0; }

// A sample of a file chunk takes its plugs for data.
Bytes small_data_in(const Layout& layout, const Chunk& chunk) {
  const auto own = std::ranges::lower_bound(layout.file_chunks, chunk.start, {}, &FileChunk::start);
  return own != layout.file_chunks.end() && own->start == chunk.start ? small_files_in(*own) : chunk.contents.small;
}

void add_idle_space(Purchase& purchase, const Layout& layout) {
  Bytes taken = 0;
  for (const Device& device : layout.devices) {
    if (cost(device.role, kMetadataOnSsds) != kWanted) continue;
    purchase.ssd_space += device.size;
    taken += device.metadata_reserved;
  }
  Bytes small_there = 0;
  Bytes taken_by_small = 0;
  for (const Chunk& chunk : layout.chunks) {
    if (chunk.target == Tier::hdd) continue;
    Bytes held = 0;
    for (const Stripe& stripe : chunk.stripes)
      held += cost(layout.device(stripe.devid).role, kMetadataOnSsds) == kWanted ? chunk.stripe_length() : 0;
    (chunk.owner == Claim::small ? taken_by_small : taken) += held;
    if (held == chunk.stripe_length() * chunk.stripes.size()) small_there += small_data_in(layout, chunk);
  }
  purchase.idle = minus_or_zero(purchase.ssd_space, taken);
  const Bytes to_come =
      raw_size(layout.geometry_of(Kind::data), purchase.ssds, minus_or_zero(purchase.small_data, small_there));
  purchase.idle_with_small = minus_or_zero(purchase.idle, taken_by_small + to_come);
}

}  // namespace

void add_disks(Layout& layout, const std::vector<NewDisk>& disks) {
  if (disks.empty()) return;
  for (const NewDisk& disk : disks) {
    const DevId id = std::ranges::max(layout.devices, {}, &Device::id).id + 1;
    const bool hinted = layout.devices.front().hint.has_value();
    layout.devices.push_back({.id = id,
                              .size = disk.size,
                              .hint = hinted ? std::optional(Role::prefer_data) : std::nullopt,
                              .is_ssd = disk.device_class == DeviceClass::ssd});
  }
  const bool has_hdd = !std::ranges::all_of(layout.devices, &Device::is_ssd);
  for (Device& device : layout.devices) {
    if (device.is_ssd && !device.role_by_hand)
      device.role = detected_role({DeviceClass::ssd, device.temporary}, has_hdd);
  }
}

std::vector<Purchase::Prediction> predict_reads(const Layout& layout, const Purchase& purchase, Bytes named_size,
                                                double metadata_share, const std::function<double(Bytes)>& share_with) {
  std::vector<Purchase::Prediction> predictions;
  for (const Bytes size : {named_size / 4, named_size / 2, named_size, 2 * named_size}) {
    if (size < purchase.least_size) continue;
    const std::vector<Bytes> spare(purchase.ssds, minus_or_zero(size, purchase.advised_size));
    predictions.push_back({size, metadata_share * (1 - purchase.slow_read_share) +
                                     share_with(true_room(layout.geometry_of(Kind::data), spare))});
  }
  return predictions;
}

Purchase assess_purchase(const Layout& layout, size_t added, std::optional<Bytes> metadata_room, Bytes small_data) {
  for (const FileChunk& chunk : layout.file_chunks) small_data += small_files_in(chunk);
  const Geometry shape = layout.geometry_of(Kind::metadata);
  Purchase purchase{.ssds_needed = std::max(shape.min_devices, shape.copies),
                    .ssds = devices_up_to(layout, kMetadataOnSsds, kWanted).size(),
                    .metadata = metadata_in_use(layout),
                    .small_data = small_data};
  const Bytes working_room = working_room_with(layout, added, purchase.ssds_needed);
  // The automatic room grows with the SSDs, so only its least counts.
  const Bytes room =
      metadata_room.value_or(tunables::kFewestChunksOfRoom * std::min(layout.chunk_size[Kind::metadata], GiB));
  const Bytes ample = purchase.metadata + std::max(purchase.metadata, room) + working_room + tunables::kMinFree;
  purchase.least_size = round_up(purchase.metadata + working_room, GiB);
  purchase.advised_size = round_up(ample, kSizeStep);
  purchase.slow_read_share = 1 - std::min(1.0, real(purchase.ssds) / real(purchase.ssds_needed));

  const Geometry data = layout.geometry_of(Kind::data);
  purchase.ssds_needed_with_small = std::max(purchase.ssds_needed, data.min_devices);
  const Bytes small_on_each = raw_size(data, purchase.ssds_needed_with_small, share_of(small_data, kSmallDataSlack)) /
                              purchase.ssds_needed_with_small;
  purchase.advised_size_with_small = round_up(ample + small_on_each, kSizeStep);
  add_idle_space(purchase, layout);
  return purchase;
}

}  // namespace tierd
