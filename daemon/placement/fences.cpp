#include "placement/fences.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "kernel/members.hpp"
#include "kernel/trees.hpp"
#include "policies/model/room.hpp"
#include "pool/fence_marker.hpp"

namespace tierd {
namespace {

constexpr Bytes kLargestSector = 64 * KiB;

class MountedPool : public FencedPool {
 public:
  explicit MountedPool(const Btrfs& btrfs) : btrfs_(btrfs), sysfs_(btrfs.uuid()) {}

  std::optional<DeviceInfo> device(DevId id) override { return btrfs_.device(id); }
  std::optional<Disk> disk(DevId id) override {
    const auto members = read_members(btrfs_.uuid(), &btrfs_);
    const auto place = find_place(id, members);
    if (!place) return std::nullopt;
    const MemberDevice& member = members[*place];
    return Disk{member.size, member.block ? round_down(capacity_of(member.block->name), kLargestSector) : ~Bytes{0},
                member.missing};
  }
  bool resize(DevId id, Bytes size) override { return !sysfs_.missing(id) && btrfs_.try_resize(id, size); }
  std::string exclusive_operation() override { return sysfs_.exclusive_operation(); }
  std::optional<Bytes> chunk_being_balanced() override { return btrfs_.chunk_being_balanced(); }
  void cancel_balance() override { btrfs_.cancel_balance(); }
  bool removal_has_chunks_left() override {
    return std::ranges::any_of(sysfs_.devids(), [&](DevId id) {
      const auto info = btrfs_.device(id);
      return info && info->size == 0 && info->allocated > 0;
    });
  }
  void cancel_device_removal() override { btrfs_.cancel_device_removal(); }
  SpaceSample sample_space() override { return tierd::sample_space(btrfs_); }
  Bytes metadata_chunk_size() override { return sysfs_.chunk_size(Kind::metadata, btrfs_.size()); }
  void mark_trapped(const UndoRecord& record, const std::string& operation) override {
    write_fence_marker({.record = record, .trapped_by = operation});
  }
  void mark_lifted() override { remove_fence_marker(btrfs_.uuid()); }

 private:
  const Btrfs& btrfs_;
  const Sysfs sysfs_;
};

}  // namespace

SpaceSample sample_space(const Btrfs& btrfs, Bytes own_claim) {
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
          .metadata_room = minus_or_zero(metadata.total, metadata.used) +
                           true_room(geometry(sysfs.profile(Kind::metadata)), unallocated),
          .data_claimed = minus_or_zero(data.claimed, own_claim)};
}

bool raise_fence(const Btrfs& btrfs, const FenceRecord& record) {
  const Fence& fence = record.fence;
  const auto device = btrfs.device(fence.devid);
  if (!device || device->uuid != record.device_uuid || device->size != fence.from ||
      has_extent_beyond(btrfs, fence.devid, fence.to))
    return false;
  btrfs.resize(fence.devid, fence.to);
  return true;
}

std::vector<Event> lift_fences(const Btrfs& btrfs, const UndoRecord& record, Supervisor& supervisor, Seconds patience) {
  MountedPool pool(btrfs);
  Clock clock;
  return lift_fences(pool, clock, record, supervisor, patience);
}

}  // namespace tierd
