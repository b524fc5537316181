#include "policies/claims/ssd_ledger.hpp"

#include <algorithm>

#include "policies/claims/goal.hpp"
#include "policies/core/tunables.hpp"

namespace tierd {

SsdLedger::SsdLedger(const Layout& layout, const Allocator& allocator, std::optional<Bytes> budget, bool clearing)
    : layout_(layout),
      clearing_(clearing),
      shape_(allocator.shape(Kind::data)),
      stripe_(allocator.stripe_size(Kind::data)),
      budget_left_(budget.value_or(~Bytes{0})) {
  for (const Device& device : layout.devices) {
    const Bytes unallocated = allocator.allocatable(device.id);
    spaces_.push_back({.left = unallocated,
                       .unallocated = unallocated,
                       .margin = std::max(stripe_, share_of(device.metadata_reserved, tunables::kRoomHysteresis))});
  }
  for (const Chunk& chunk : layout.chunks) {
    if (chunk.kind != Kind::data) continue;
    for (const Stripe& stripe : chunk.stripes) space(stripe.devid).left += chunk.stripe_length();
  }
  for (const Device& device : layout.devices)
    space(device.id).left = minus_or_zero(space(device.id).left, device.metadata_reserved);
}

ClaimLimit SsdLedger::keep_if_it_fits(Chunk& chunk, Claim owner, Bytes charge) {
  const Bytes on_each = chunk.stripe_length() * geometry(chunk.profile).stripes_per_device;
  auto ssds = chunk.devids();
  std::erase_if(ssds, [&](DevId id) { return layout_.device(id).role != Role::prefer_metadata; });
  const bool has_room = std::ranges::all_of(
      ssds, [&](DevId id) { return space(id).left >= on_each + (clearing_ ? space(id).margin : 0); });
  if (!has_room || charge > budget_left_) {
    leavers_.push_back({&chunk, charge <= budget_left_});
    return leavers_.back().for_room ? ClaimLimit::ssd_space : ClaimLimit::budget;
  }
  for (const DevId id : ssds) space(id).left -= on_each;
  budget_left_ -= charge;
  chunk.owner = owner;
  chunk.target = owner == Claim::small ? Tier::ssd : Tier::either;
  return ClaimLimit::none;
}

ClaimLimit SsdLedger::add_chunk(Bytes& room, bool charged_whole) {
  const Bytes on_each = stripe_ * shape_.stripes_per_device;
  std::vector<const Device*> ssds;
  for (const Device& device : layout_.devices) {
    if (device.keeps_data && space(device.id).left >= on_each + space(device.id).margin) ssds.push_back(&device);
  }
  std::ranges::stable_sort(ssds, std::greater{}, [&](const Device* device) { return space(device->id).unallocated; });
  ssds = pick(layout_, {.target = Tier::ssd}, shape_, ssds);
  ssds.resize(round_down(ssds.size(), shape_.device_multiple));
  const Bytes length = ssds.empty() ? stripe_ : stripe_ * shape_.data_stripes(ssds.size() * shape_.stripes_per_device);
  if (charged_whole && length > budget_left_) return ClaimLimit::budget;
  if (ssds.empty()) return ClaimLimit::ssd_space;
  for (const Device* device : ssds) {
    Space& taken = space(device->id);
    taken.left -= on_each;
    taken.unallocated = minus_or_zero(taken.unallocated, on_each);
  }
  if (charged_whole) budget_left_ -= length;
  room += length;
  return ClaimLimit::none;
}

ClaimLimit SsdLedger::obstacle_to_promotion() const {
  const Chunk any{.profile = layout_.profile(Kind::data), .target = Tier::ssd};
  auto ssds = destinations(layout_, any);
  std::erase_if(ssds, [](const Device* device) { return device->role != Role::prefer_metadata; });
  if (!pick(layout_, any, shape_, ssds).empty()) return ClaimLimit::none;
  const bool has_ssd = std::ranges::count(layout_.devices, Role::prefer_metadata, &Device::role) > 0;
  return any.profile == Profile::dup && has_ssd ? ClaimLimit::dup : ClaimLimit::too_few_ssds;
}

}  // namespace tierd
