#include "policies/planner/claims.hpp"

#include <boost/range/adaptor/reversed.hpp>

#include <algorithm>

#include "policies/core/tunables.hpp"
#include "policies/model/allocator.hpp"
#include "policies/model/room.hpp"
#include "policies/planner/goal.hpp"
#include "policies/planner/metadata_room.hpp"

namespace tierd {
namespace {

std::optional<Bytes> budget_in_bytes(const Layout& layout, const DataBudget& budget) {
  if (!budget.share) return budget.bytes;
  std::vector<Bytes> sizes;
  for (const Device& device : layout.devices) {
    if (device.role == Role::prefer_metadata) sizes.push_back(device.size);
  }
  return share_of(room_on_ssds(layout.geometry_of(Kind::data), sizes), *budget.share);
}

// One pass through the claims in their order. Each takes what those before it have left.
class Settlement {
 public:
  // With `clearing`, data also leaves the margin.
  Settlement(Layout& layout, const Allocator& allocator, const Claims& claims, bool clearing)
      : layout_(layout),
        claims_(claims),
        clearing_(clearing),
        shape_(allocator.shape(Kind::data)),
        stripe_(allocator.stripe_size(Kind::data)),
        budget_left_(claims.budget.value_or(~Bytes{0})) {
    std::vector<Bytes> on_hdds;
    for (const Device& device : layout.devices) {
      const Bytes unallocated = allocator.allocatable(device.id);
      spaces_.push_back({.left = unallocated,
                         .unallocated = unallocated,
                         .margin = std::max(stripe_, share_of(device.metadata_room, tunables::kRoomHysteresis))});
      if (cost(device.role, Label::bulk_data) == kWanted) on_hdds.push_back(unallocated);
    }
    hdd_room_ = true_room(shape_, on_hdds);
    for (Chunk& chunk : layout.chunks) {
      if (chunk.kind != Kind::data) continue;
      chunk.label = Label::bulk_data;
      for (const Stripe& stripe : chunk.stripes) space(stripe.devid).left += chunk.stripe_length();
    }
    for (const Device& device : layout.devices)
      space(device.id).left = minus_or_zero(space(device.id).left, device.metadata_room);
  }

  Claims settle() {
    if (claims_.small) settle_small_data();
    for (Chunk& chunk : layout_.chunks) {
      if (chunk.label != Label::bulk_data || !may_stay(chunk) || (keeps_small_ && is_small_on_ssds(chunk))) continue;
      keep_if_it_fits(chunk, Label::chance_data);
    }
    hold_back_what_has_nowhere_to_go();
    return claims_;
  }

 private:
  struct Space {
    Bytes left = 0;  // for the claims that are still to come
    Bytes unallocated = 0;
    Bytes margin = 0;
  };
  struct Leaver {
    Chunk* chunk;
    bool for_room;  // or else for the budget
  };

  Space& space(DevId id) { return spaces_[place_of(id, layout_.devices)]; }

  size_t stripes_on_ssds(const Chunk& chunk) const {
    return static_cast<size_t>(std::ranges::count_if(
        chunk.stripes, [&](const Stripe& stripe) { return layout_.device(stripe.devid).keeps_data; }));
  }

  bool is_small_on_ssds(const Chunk& chunk) const {
    return chunk.is_mostly_small() && stripes_on_ssds(chunk) == chunk.stripes.size();
  }

  bool may_stay(const Chunk& chunk) const {
    const size_t on_ssds = stripes_on_ssds(chunk);
    if (on_ssds == 0 || (is_striped_data(chunk) && on_ssds < chunk.stripes.size())) return false;
    return std::ranges::all_of(chunk.stripes, [&](const Stripe& stripe) {
      const Device& device = layout_.device(stripe.devid);
      return device.keeps_data || cost(device.role, Label::bulk_data) == kWanted;
    });
  }

  // The oldest chunks ask first, so the newest leave first. They tend to be the emptiest, and the last on their device.
  bool keep_if_it_fits(Chunk& chunk, Label label) {
    const Bytes on_each = chunk.stripe_length() * geometry(chunk.profile).stripes_per_device;
    auto ssds = chunk.devids();
    std::erase_if(ssds, [&](DevId id) { return !layout_.device(id).keeps_data; });
    const bool has_room = std::ranges::all_of(
        ssds, [&](DevId id) { return space(id).left >= on_each + (clearing_ ? space(id).margin : 0); });
    if (!has_room || chunk.length > budget_left_) {
      leavers_.push_back({&chunk, chunk.length <= budget_left_});
      return false;
    }
    for (const DevId id : ssds) space(id).left -= on_each;
    budget_left_ -= chunk.length;
    chunk.label = label;
    return true;
  }

  void settle_small_data() {
    keeps_small_ = layout_.size_classes;
    std::vector<Chunk*> candidates;
    for (Chunk& chunk : layout_.chunks) {
      claims_.small_data += chunk.small;
      const bool on_ssds = stripes_on_ssds(chunk) == chunk.stripes.size();
      if (on_ssds) claims_.small_on_ssds += chunk.small;
      if (keeps_small_ && is_small_on_ssds(chunk) && !keep_if_it_fits(chunk, Label::small_data))
        leave(chunk, leavers_.back().for_room ? SmallLimit::ssd_space : SmallLimit::budget);
      if (!on_ssds && chunk.small > share_of(chunk.used, tunables::kLeastSmallShare)) candidates.push_back(&chunk);
    }
    const SmallLimit obstacle = obstacle_to_promotion();
    std::erase_if(candidates, [&](const Chunk* chunk) {
      // The large extents of a mixed chunk would follow the small ones to the SSDs.
      const bool cramped = chunk->used - chunk->small > hdd_room_ / 2;
      if (obstacle != SmallLimit::none || cramped) leave(*chunk, SmallLimit::hdd_space);
      return obstacle != SmallLimit::none || cramped;
    });
    promote(candidates);
    if (obstacle != SmallLimit::none) claims_.small_limit = obstacle;
  }

  SmallLimit obstacle_to_promotion() const {
    if (!layout_.size_classes) return SmallLimit::no_size_classes;
    const Chunk any{.profile = layout_.profile(Kind::data), .label = Label::small_data};
    auto ssds = destinations(layout_, any);
    std::erase_if(ssds, [](const Device* device) { return device->role != Role::prefer_metadata; });
    if (!pick(layout_, any, shape_, ssds).empty()) return SmallLimit::none;
    const bool has_ssd = std::ranges::count(layout_.devices, Role::prefer_metadata, &Device::role) > 0;
    return any.profile == Profile::dup && has_ssd ? SmallLimit::dup : SmallLimit::too_few_ssds;
  }

  void promote(std::vector<Chunk*> candidates) {
    Bytes wanted = 0;
    for (const Chunk* chunk : candidates) wanted += chunk->small;
    Bytes room = small_room_on_ssds(layout_);
    SmallLimit limit = SmallLimit::none;
    while (room < wanted && limit == SmallLimit::none) limit = add_chunk(room);
    // The fullest gain the most for each move.
    std::ranges::sort(candidates, std::greater{},
                      [](const Chunk* chunk) { return std::pair(chunk->small, chunk->start); });
    for (Chunk* chunk : candidates) {
      if (chunk->small > room) {
        leave(*chunk, limit);
        continue;
      }
      room -= chunk->small;
      chunk->label = Label::small_data;
    }
  }

  // Takes the space for one more chunk, or says why not. It stays out of the margin, so it need not leave again soon.
  SmallLimit add_chunk(Bytes& room) {
    const Bytes on_each = stripe_ * shape_.stripes_per_device;
    std::vector<const Device*> ssds;
    for (const Device& device : layout_.devices) {
      if (device.keeps_data && space(device.id).left >= on_each + space(device.id).margin) ssds.push_back(&device);
    }
    std::ranges::stable_sort(ssds, std::greater{}, [&](const Device* device) { return space(device->id).unallocated; });
    ssds = pick(layout_, {.label = Label::small_data}, shape_, ssds);
    ssds.resize(round_down(ssds.size(), shape_.device_multiple));
    const Bytes length =
        ssds.empty() ? stripe_ : stripe_ * shape_.data_stripes(ssds.size() * shape_.stripes_per_device);
    if (length > budget_left_) return SmallLimit::budget;
    if (ssds.empty()) return SmallLimit::ssd_space;
    for (const Device* device : ssds) {
      Space& taken = space(device->id);
      taken.left -= on_each;
      taken.unallocated = minus_or_zero(taken.unallocated, on_each);
    }
    budget_left_ -= length;
    room += length;
    return SmallLimit::none;
  }

  void leave(const Chunk& chunk, SmallLimit limit) {
    claims_.small_left += chunk.small;
    claims_.small_limit = limit;
  }

  // The lowest claim gets the HDDs' room first.
  void hold_back_what_has_nowhere_to_go() {
    for (const auto& leaver : boost::adaptors::reverse(leavers_)) {
      if (leaver.chunk->length + stripe_ <= hdd_room_) {
        hdd_room_ -= leaver.chunk->length;
        claims_.making_room |= leaver.for_room;
      } else {
        leaver.chunk->label = Label::chance_data;
        claims_.overdue += leaver.chunk->length;
      }
    }
  }

  Layout& layout_;
  Claims claims_;
  const bool clearing_;
  const Geometry shape_;
  const Bytes stripe_;
  Bytes budget_left_;
  Bytes hdd_room_ = 0;
  bool keeps_small_ = false;
  std::vector<Space> spaces_;  // one for each device
  std::vector<Leaver> leavers_;
};

}  // namespace

Claims settle_claims(Layout& layout, const std::optional<DataSettings>& data, std::optional<Bytes> metadata_room,
                     bool was_making_room) {
  const DataSettings settings = data.value_or(DataSettings{});
  Claims claims{.metadata_room = metadata_room.value_or(automatic_metadata_room(layout)),
                .budget = budget_in_bytes(layout, settings.budget),
                .small = settings.small};
  for (Device& device : layout.devices)
    device.keeps_data = device.role == Role::prefer_metadata && (data || !device.role_by_hand) && claims.budget != 0U;
  share_out_metadata_room(layout, claims.metadata_room);
  const Allocator allocator(layout);
  const Claims settled = Settlement(layout, allocator, claims, was_making_room).settle();
  return settled.making_room && !was_making_room ? Settlement(layout, allocator, claims, true).settle() : settled;
}

SsdSpace space_by_claim(const Layout& layout, const Device& ssd) {
  SsdSpace space;
  for (const Chunk& chunk : layout.chunks) {
    Bytes& data = chunk.label == Label::small_data ? space.small_data : space.other_data;
    for (const Stripe& stripe : chunk.stripes) {
      if (stripe.devid == ssd.id) (chunk.kind == Kind::data ? data : space.metadata) += chunk.stripe_length();
    }
  }
  const Bytes unallocated = minus_or_zero(ssd.size, space.metadata + space.small_data + space.other_data);
  space.metadata_room = std::min(ssd.metadata_room, unallocated);
  space.free = unallocated - space.metadata_room;
  return space;
}

Bytes small_room_on_ssds(const Layout& layout) {
  Bytes room = 0;
  for (const Chunk& chunk : layout.chunks)
    room += chunk.label == Label::small_data && cost(layout, chunk) == kWanted ? chunk.small_room : 0;
  return room;
}

}  // namespace tierd
