// The real kernel behind BiasedPool.
#pragma once

#include "btrfs/members.hpp"
#include "btrfs/patched.hpp"
#include "btrfs/trees.hpp"
#include "levers/fence_lifter.hpp"
#include "policies/roles/roles.hpp"

namespace tierd {

SpaceSample sample_space(const Btrfs& btrfs);

class MountedPool final : public BiasedPool {
 public:
  explicit MountedPool(const Filesystem& filesystem) : uuid_(filesystem.uuid), sysfs_(uuid_), opened_(filesystem) {}

  // After close(), it is opened again when it is needed.
  const Btrfs& btrfs() { return opened_ ? *opened_ : opened_.emplace(mounted_filesystem(uuid_)); }
  void close() { opened_.reset(); }

  std::optional<DeviceInfo> device(DevId id) override { return btrfs().device(id); }
  std::optional<Disk> disk(DevId id) override {
    constexpr Bytes kLargestSector = 64 * KiB;
    const auto members = read_members(uuid_, &btrfs());
    const auto place = find_place(id, members);
    if (!place) return std::nullopt;
    const MemberDevice& member = members[*place];
    return Disk{member.size, member.block ? round_down(capacity_of(member.block->name), kLargestSector) : ~Bytes{0},
                member.missing};
  }
  bool resize(DevId id, Bytes size) override { return !sysfs_.missing(id) && btrfs().try_resize(id, size); }
  std::string exclusive_operation() override { return sysfs_.exclusive_operation(); }
  std::optional<Bytes> chunk_being_balanced() override { return btrfs().chunk_being_balanced(); }
  void cancel_balance() override { btrfs().cancel_balance(); }
  bool removal_has_chunks_left() override {
    return std::ranges::any_of(sysfs_.devids(), [&](DevId id) {
      const auto info = btrfs().device(id);
      return info && info->size == 0 && info->allocated > 0;
    });
  }
  void cancel_device_removal() override { btrfs().cancel_device_removal(); }
  SpaceSample sample_space() override { return tierd::sample_space(btrfs()); }
  Bytes metadata_chunk_size() override { return sysfs_.chunk_size(Kind::metadata, btrfs().size()); }
  bool has_extent_beyond(DevId id, Bytes offset) override { return tierd::has_extent_beyond(btrfs(), id, offset); }
  std::optional<Role> hint(DevId id) override { return role_of_hint(read_hint(sysfs_, id)); }
  void write_hint(DevId id, Role hint) override { tierd::write_hint(sysfs_, id, hint); }
  void commit() override { btrfs().commit(); }
  void mark(const FenceMarker& marker) override { write_fence_marker(marker); }
  void mark_lifted() override { remove_fence_marker(uuid_); }

 private:
  const std::string uuid_;
  const Sysfs sysfs_;
  std::optional<Btrfs> opened_;
};

}  // namespace tierd
