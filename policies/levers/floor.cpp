#include "policies/levers/floor.hpp"

#include <algorithm>

namespace tierd {
namespace {

// Snapshots come to hold more while a migration runs.
constexpr double kSnapshotGrowth = 1.1;

}  // namespace

// A pool that is past a limit even without tierd's fences has already lost all that snapper may delete.
Floor floor_for(const Layout& layout, Bytes min_free, const std::vector<PruningLimits>& configs,
                const DiskFree& shown) {
  Floor floor{min_free};
  if (configs.empty()) return floor;
  const SimulatedPool unfenced = SimulatedPool::of(layout);
  // `df` divides the devices' sizes by the number of copies.
  const double copies = real(shown.device_sizes) / real(std::max<Bytes>(shown.size, 1));
  const double size = real(unfenced.allocator.total_size()) / copies;
  for (const PruningLimits& limits : configs) {
    const Bytes free = std::max(limits.free, static_cast<Bytes>(limits.free_share * size));
    if (std::max(shown.free, unfenced.visible_free()) > free) floor.free = std::max(floor.free, free);
    if (limits.space_share.value_or(0) == 0) continue;
    const double least_size = real(limits.held_by_snapshots) / *limits.space_share;
    if (least_size < size)
      floor.total_size = std::max(floor.total_size, static_cast<Bytes>(kSnapshotGrowth * least_size * copies));
  }
  return floor;
}

}  // namespace tierd
