#include "policies/claims/ssd_ledger.hpp"

#include <algorithm>
#include <tuple>

#include "policies/claims/goal.hpp"
#include "policies/core/tunables.hpp"
#include "policies/model/room.hpp"

namespace tierd {
namespace {

Bytes on_each(const Chunk& chunk) { return chunk.stripe_length() * geometry(chunk.profile).stripes_per_device; }

std::vector<DevId> ssds_under(const Layout& layout, const Chunk& chunk) {
  auto ssds = chunk.devids();
  std::erase_if(ssds, [&](DevId id) { return layout.device(id).role != Role::prefer_metadata; });
  return ssds;
}

}  // namespace

SsdLedger::SsdLedger(Layout& layout, const Allocator& allocator, std::optional<Bytes> budget, bool clearing)
    : layout_(&layout),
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
  for (Chunk& chunk : layout.chunks) {
    if (chunk.kind != Kind::data) continue;
    if (offers_room(layout, chunk) && chunk.contents.room >= share_of(chunk.length, tunables::kLeastOpenRoom))
      (*roomy_)[*chunk.contents.size_class].push_back(&chunk);
    for (const Stripe& stripe : chunk.stripes) space(stripe.devid).left += chunk.stripe_length();
  }
  for (const Device& device : layout.devices)
    space(device.id).left = minus_or_zero(space(device.id).left, device.metadata_reserved);
  for (auto& chunks : roomy_->values)
    std::ranges::stable_sort(chunks, std::greater{}, [](const Chunk* chunk) { return chunk->contents.room; });
}

SsdLedger SsdLedger::trial() const {
  SsdLedger copy = *this;
  copy.is_trial_ = true;
  return copy;
}

ClaimLimit SsdLedger::keep(Chunk& chunk, Claim owner, Bytes charge) {
  const auto ssds = ssds_under(*layout_, chunk);
  const auto has_room = [&](DevId id) { return space(id).left >= on_each(chunk) + (clearing_ ? space(id).margin : 0); };
  if (charge > budget_left_) return ClaimLimit::budget;
  if (!std::ranges::all_of(ssds, has_room)) return ClaimLimit::ssd_space;
  for (const DevId id : ssds) space(id).left -= on_each(chunk);
  budget_left_ -= charge;
  if (offers_room(*layout_, chunk)) room_[*chunk.contents.size_class] += chunk.contents.room;
  if (!is_trial_)
    std::tie(chunk.owner, chunk.target) = std::pair(owner, owner == Claim::small ? Tier::ssd : Tier::either);
  return ClaimLimit::none;
}

void SsdLedger::add_leaver(Chunk& chunk, bool for_room) {
  if (is_trial_) return;
  std::tie(chunk.owner, chunk.target) = std::pair(Claim::none, Tier::hdd);
  leavers_->push_back({&chunk, for_room});
  leaving_->insert(chunk.start);
}

ClaimLimit SsdLedger::keep_if_it_fits(Chunk& chunk, Claim owner, Bytes charge) {
  const ClaimLimit limit = keep(chunk, owner, charge);
  if (limit != ClaimLimit::none) add_leaver(chunk, limit == ClaimLimit::ssd_space);
  return limit;
}

void SsdLedger::give_up(Chunk& chunk) {
  if (chunk.owner != Claim::none) {
    for (const DevId id : ssds_under(*layout_, chunk)) space(id).left += on_each(chunk);
    budget_left_ += chunk.length;
    if (offers_room(*layout_, chunk)) {
      Bytes& room = room_[*chunk.contents.size_class];
      room = minus_or_zero(room, chunk.contents.room);
    }
  }
  add_leaver(chunk, false);
}

ClaimLimit SsdLedger::grow_room(Claim owner, SizeClass size_class, Bytes amount) {
  Bytes& room = room_[size_class];
  const auto& roomy = (*roomy_)[size_class];
  for (size_t& next = next_roomy_[size_class]; room < amount && next < roomy.size(); ++next) {
    if (is_undecided(*roomy[next])) keep(*roomy[next], owner, roomy[next]->length);
  }
  while (room < amount) {
    Bytes added = 0;
    if (const ClaimLimit limit = add_chunk(added, true); limit != ClaimLimit::none) return limit;
    room += usable_in_new_chunk(added, size_class);
  }
  return ClaimLimit::none;
}

ClaimLimit SsdLedger::take_room(Claim owner, const BytesByClass& needed, Bytes keep_back) {
  const auto take = [&](SsdLedger& ledger) {
    for (const SizeClass size_class : kSizeClasses) {
      if (const ClaimLimit limit = ledger.grow_room(owner, size_class, needed[size_class]); limit != ClaimLimit::none)
        return limit;
      ledger.room_[size_class] -= needed[size_class];
    }
    if (keep_back == 0 || ledger.capacity() >= keep_back) return ClaimLimit::none;
    return ledger.budget_left_ < keep_back ? ClaimLimit::budget : ClaimLimit::ssd_space;
  };
  SsdLedger tried = trial();
  const ClaimLimit limit = take(tried);
  return limit == ClaimLimit::none ? take(*this) : limit;
}

ClaimLimit SsdLedger::keep_open(Claim owner, SizeClass size_class, Bytes amount) {
  const Bytes lacking = minus_or_zero(amount, kept_open_[size_class]);
  const ClaimLimit limit = grow_room(owner, size_class, lacking);
  const Bytes taken = std::min(lacking, room_[size_class]);
  room_[size_class] -= taken;
  kept_open_[size_class] += taken;
  return limit;
}

Bytes SsdLedger::capacity() const {
  std::vector<Bytes> left;
  for (size_t place = 0; place < spaces_.size(); ++place) {
    if (layout_->devices[place].keeps_data) left.push_back(minus_or_zero(spaces_[place].left, spaces_[place].margin));
  }
  return std::min(budget_left_, true_room(shape_, left));
}

Bytes SsdLedger::chunk_length() const {
  const auto ssds = static_cast<size_t>(std::ranges::count(layout_->devices, true, &Device::keeps_data));
  const size_t stripes = std::max<size_t>(shape_.min_devices, round_down(ssds, shape_.device_multiple));
  return shape_.striped ? stripe_ * shape_.data_stripes(stripes) : stripe_;
}

ClaimLimit SsdLedger::add_chunk(Bytes& room, bool charged_whole) {
  const Bytes on_each = stripe_ * shape_.stripes_per_device;
  std::vector<const Device*> ssds;
  for (const Device& device : layout_->devices) {
    if (device.keeps_data && space(device.id).left >= on_each + space(device.id).margin) ssds.push_back(&device);
  }
  std::ranges::stable_sort(ssds, std::greater{}, [&](const Device* device) { return space(device->id).unallocated; });
  ssds = pick(*layout_, {.target = Tier::ssd}, shape_, ssds);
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
  const Chunk any{.profile = layout_->profile(Kind::data), .target = Tier::ssd};
  auto ssds = destinations(*layout_, any);
  std::erase_if(ssds, [](const Device* device) { return device->role != Role::prefer_metadata; });
  if (!pick(*layout_, any, shape_, ssds).empty()) return ClaimLimit::none;
  const bool has_ssd = std::ranges::count(layout_->devices, Role::prefer_metadata, &Device::role) > 0;
  return any.profile == Profile::dup && has_ssd ? ClaimLimit::dup : ClaimLimit::too_few_ssds;
}

}  // namespace tierd
