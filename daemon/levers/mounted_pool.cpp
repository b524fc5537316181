#include "levers/mounted_pool.hpp"

#include "policies/model/room.hpp"

namespace tierd {

SpaceSample sample_space(const Btrfs& btrfs) {
  const Sysfs sysfs(btrfs.uuid());
  std::vector<Bytes> unallocated;
  for (const DevId id : sysfs.devids()) {
    if (const auto info = btrfs.device(id)) unallocated.push_back(minus_or_zero(info->size, info->allocated));
  }
  const SpaceInfo data = sysfs.space(Kind::data);
  const SpaceInfo metadata = sysfs.space(Kind::metadata);
  // `df` learns of an allocation only at the next commit, and takes a device that is being removed to be boundless.
  const Bytes by_df = minus_or_zero(btrfs.free_space(), data.claimed - data.used);
  const Bytes by_devices =
      minus_or_zero(data.total, data.claimed) + true_room(geometry(sysfs.profile(Kind::data)), unallocated);
  return {.time = uptime(),
          .free = std::min(by_df, by_devices),
          .metadata_free = minus_or_zero(metadata.total, metadata.used) +
                           true_room(geometry(sysfs.profile(Kind::metadata)), unallocated),
          .data_claimed = data.claimed};
}

}  // namespace tierd
