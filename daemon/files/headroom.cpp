#include "files/headroom.hpp"

#include <fcntl.h>

#include "btrfs/quotas.hpp"
#include "host/snapper.hpp"
#include "policies/files/rewrite_contract.hpp"

namespace tierd {

std::optional<Bytes> Headroom::of_quotas(uint64_t subvolume) {
  const auto [entry, is_new] = quotas_.try_emplace(subvolume);
  for (const QuotaLimit& limit : is_new ? quota_limits(btrfs_, subvolume) : std::vector<QuotaLimit>{})
    entry->second = std::min(entry->second.value_or(limit.limit), quota_room(limit.limit, limit.used));
  return entry->second;
}

Bytes* Headroom::snapshot_room_of(uint64_t subvolume) {
  if (!snapshots_) {
    snapshots_.emplace();
    for (const SnapperConfig& config : snapper_configs(filesystem_)) {
      const PruningLimits& limits = config.limits;
      if (!limits.space && !limits.space_share) continue;
      const Bytes limit = limits.space.value_or(share_of(btrfs_.size(), limits.space_share.value_or(0)));
      const Fd root(open(config.subvolume.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
      const uint64_t family = tree_.subvolume(file_id_of(root.get(), 0).subvolume).family;
      Bytes& room = snapshots_->try_emplace(family, limit).first->second;
      room = std::min(room, snapshot_room(limit, limits.held_by_snapshots));
    }
  }
  const auto found = snapshots_->find(tree_.subvolume(subvolume).family);
  return found == snapshots_->end() ? nullptr : &found->second;
}

std::optional<Bytes> Headroom::of_snapshots(uint64_t subvolume) {
  const Bytes* room = snapshot_room_of(subvolume);
  return room != nullptr ? std::optional(*room) : std::nullopt;
}

void Headroom::charge_snapshots(uint64_t subvolume, Bytes amount) {
  if (Bytes* room = snapshot_room_of(subvolume)) *room = minus_or_zero(*room, amount);
}

}  // namespace tierd
