#include "policies/advice/purchase.hpp"

#include <algorithm>

#include "policies/core/tunables.hpp"
#include "policies/planner/goal.hpp"
#include "policies/planner/levers.hpp"

namespace tierd {

Layout with_disks(Layout layout, const std::vector<NewDisk>& disks) {
  for (const NewDisk& disk : disks) {
    const DevId id = std::ranges::max(layout.devices, {}, &Device::id).id + 1;
    const bool hinted = layout.devices.front().hint.has_value();
    layout.devices.push_back({.id = id,
                              .size = disk.size,
                              .role = disk.device_class == DeviceClass::ssd ? Role::prefer_metadata : Role::prefer_data,
                              .hint = hinted ? std::optional(Role::prefer_data) : std::nullopt});
  }
  return layout;
}

Purchase assess_purchase(const Layout& layout) {
  const Geometry shape = layout.geometry_of(Kind::metadata);
  Purchase purchase{.ssds_needed = std::max(shape.min_devices, shape.copies),
                    .ssds = devices_up_to(layout, Label::metadata, kWanted).size()};
  for (const Chunk& chunk : layout.chunks) purchase.metadata += chunk.kind == Kind::data ? 0 : chunk.length;
  const Bytes working_room = SimulatedPool::of(layout).metadata_room_needed();
  purchase.least_size = round_up(purchase.metadata + working_room, GiB);
  purchase.advised_size = round_up(2 * purchase.metadata + working_room + tunables::kMinFree, 16 * GiB);
  purchase.slow_read_share = 1 - std::min(1.0, real(purchase.ssds) / real(purchase.ssds_needed));
  return purchase;
}

}  // namespace tierd
