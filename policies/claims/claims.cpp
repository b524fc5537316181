#include "policies/claims/claims.hpp"

#include <boost/range/adaptor/reversed.hpp>

#include <algorithm>

#include "policies/claims/file_claims.hpp"
#include "policies/claims/goal.hpp"
#include "policies/claims/metadata_room.hpp"
#include "policies/core/tunables.hpp"
#include "policies/model/allocator.hpp"
#include "policies/model/room.hpp"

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
  Settlement(Layout& layout, const Allocator& allocator, const Claims& claims, bool clearing)
      : layout_(layout),
        claims_(claims),
        stripe_(allocator.stripe_size(Kind::data)),
        ledger_(layout, allocator, claims.budget, clearing) {
    std::vector<Bytes> on_hdds;
    for (const Device& device : layout.devices) {
      if (cost(device.role, kDataOnHdds) == kWanted) on_hdds.push_back(allocator.allocatable(device.id));
    }
    hdd_room_ = true_room(allocator.shape(Kind::data), on_hdds);
    for (Chunk& chunk : layout.chunks) {
      if (chunk.kind == Kind::data) std::tie(chunk.owner, chunk.target) = std::pair(Claim::none, Tier::hdd);
    }
  }

  Claims settle(const std::vector<Demand>& demands, Bytes writes_left) {
    writes_left_ = writes_left;
    for (const Demand& demand : demands) std::visit([&](const auto& form) { grant(demand, form); }, demand.form);
    // The oldest chunks ask first, so the newest leave first. They tend to be the emptiest, and the last on their
    // device.
    for (Chunk& chunk : layout_.chunks) {
      if (chunk.target != Tier::hdd || !may_stay(chunk) || (keeps_small_ && is_small_on_ssds(chunk))) continue;
      if (!is_file_chunk(chunk) || std::ranges::count(ledger_.leavers(), &chunk, &SsdLedger::Leaver::chunk) == 0)
        ledger_.keep_if_it_fits(chunk, Claim::chance, chunk.length);
    }
    hold_back_what_has_nowhere_to_go();
    return claims_;
  }

 private:
  bool is_file_chunk(const Chunk& chunk) const { return layout_.file_chunk_at(chunk.start) != nullptr; }

  size_t stripes_on_ssds(const Chunk& chunk) const {
    return static_cast<size_t>(std::ranges::count_if(
        chunk.stripes, [&](const Stripe& stripe) { return layout_.device(stripe.devid).keeps_data; }));
  }

  bool is_small_on_ssds(const Chunk& chunk) const {
    return chunk.is_mostly_small() && !is_file_chunk(chunk) && stripes_on_ssds(chunk) == chunk.stripes.size();
  }

  bool may_stay(const Chunk& chunk) const {
    const size_t on_ssds = stripes_on_ssds(chunk);
    if (on_ssds == 0 || (is_striped_data(chunk) && on_ssds < chunk.stripes.size())) return false;
    return std::ranges::all_of(chunk.stripes, [&](const Stripe& stripe) {
      const Device& device = layout_.device(stripe.devid);
      return device.keeps_data || cost(device.role, kDataOnHdds) == kWanted;
    });
  }

  void grant(const Demand& /*demand*/, const ForRoom& /*form*/) {}  // the ledger begins without it

  void grant(const Demand& demand, const ForCopies& form) {
    claims_.files[demand.claim] = settle_file_claim(layout_, ledger_, demand, form.wanted, writes_left_);
  }

  void grant(const Demand& /*demand*/, const ForSmallChunks& /*form*/) {
    claims_.small = true;
    keeps_small_ = layout_.size_classes;
    std::vector<Chunk*> candidates;
    for (Chunk& chunk : layout_.chunks) {
      if (is_file_chunk(chunk)) continue;
      claims_.small_data += chunk.small;
      const bool on_ssds = stripes_on_ssds(chunk) == chunk.stripes.size();
      if (on_ssds) claims_.small_on_ssds += chunk.small;
      if (keeps_small_ && is_small_on_ssds(chunk)) {
        const ClaimLimit limit = ledger_.keep_if_it_fits(chunk, Claim::small, chunk.length);
        if (limit != ClaimLimit::none) leave(chunk, limit);
      }
      if (!on_ssds && chunk.small > share_of(chunk.used, tunables::kLeastSmallShare)) candidates.push_back(&chunk);
    }
    const ClaimLimit obstacle = layout_.size_classes ? ledger_.obstacle_to_promotion() : ClaimLimit::no_size_classes;
    std::erase_if(candidates, [&](const Chunk* chunk) {
      // The large extents of a mixed chunk would follow the small ones to the SSDs.
      const bool cramped = chunk->used - chunk->small > hdd_room_ / 2;
      if (obstacle != ClaimLimit::none || cramped) leave(*chunk, ClaimLimit::hdd_space);
      return obstacle != ClaimLimit::none || cramped;
    });
    promote(candidates);
    if (obstacle != ClaimLimit::none) claims_.small_limit = obstacle;
  }

  void promote(std::vector<Chunk*> candidates) {
    Bytes wanted = 0;
    for (const Chunk* chunk : candidates) wanted += chunk->small;
    Bytes room = small_room_on_ssds(layout_);
    ClaimLimit limit = ClaimLimit::none;
    while (room < wanted && limit == ClaimLimit::none) limit = ledger_.add_chunk(room, true);
    // The fullest gain the most for each move.
    std::ranges::sort(candidates, std::greater{},
                      [](const Chunk* chunk) { return std::pair(chunk->small, chunk->start); });
    for (Chunk* chunk : candidates) {
      if (chunk->small > room) {
        leave(*chunk, limit);
        continue;
      }
      room -= chunk->small;
      chunk->owner = Claim::small;
      chunk->target = Tier::ssd;
    }
  }

  void leave(const Chunk& chunk, ClaimLimit limit) {
    claims_.small_left += chunk.small;
    claims_.small_limit = limit;
  }

  // The lowest claim gets the HDDs' room first.
  void hold_back_what_has_nowhere_to_go() {
    for (const auto& leaver : boost::adaptors::reverse(ledger_.leavers())) {
      if (leaver.chunk->length + stripe_ <= hdd_room_) {
        hdd_room_ -= leaver.chunk->length;
        claims_.evicting |= leaver.for_room;
      } else {
        leaver.chunk->owner = Claim::chance;
        leaver.chunk->target = Tier::either;
        claims_.overdue += leaver.chunk->length;
      }
    }
  }

  Layout& layout_;
  Claims claims_;
  const Bytes stripe_;
  SsdLedger ledger_;
  Bytes hdd_room_ = 0;
  Bytes writes_left_ = 0;
  bool keeps_small_ = false;
};

}  // namespace

const FileClaim& Claims::operator[](Claim claim) const {
  static const FileClaim blank;
  return files.contains(claim) ? files.at(claim) : blank;
}

Bytes Claims::wanted_for_files() const {
  Bytes total = 0;
  for (const auto& [claim, share] : files) total += share.wanted();
  return total;
}

Claims settle_claims(Layout& layout, std::vector<Demand> demands, const Terms& terms) {
  std::ranges::sort(demands, {}, &Demand::claim);
  Claims claims{.budget = budget_in_bytes(layout, terms.budget.value_or(DataBudget{}))};
  bool asks_for_data = terms.budget.has_value();
  for (const Demand& demand : demands) {
    if (const auto* room = std::get_if<ForRoom>(&demand.form))
      claims.metadata_reserved += room->amount.value_or(automatic_metadata_room(layout));
    if (const auto* copies = std::get_if<ForCopies>(&demand.form)) asks_for_data |= copies->wanted.total() > 0;
  }
  for (Device& device : layout.devices)
    device.keeps_data =
        device.role == Role::prefer_metadata && (asks_for_data || !device.role_by_hand) && claims.budget != 0U;
  share_out_metadata_room(layout, claims.metadata_reserved);
  const Allocator allocator(layout);
  const auto settle = [&](bool evicting) {
    return Settlement(layout, allocator, claims, evicting).settle(demands, terms.writes_left.value_or(~Bytes{0}));
  };
  const Claims settled = settle(terms.was_evicting);
  return settled.evicting && !terms.was_evicting ? settle(true) : settled;
}

SsdSpace space_by_claim(const Layout& layout, const Device& ssd) {
  // In the order of the claims.
  constexpr std::array kAccounts{&SsdSpace::metadata, &SsdSpace::fast_data,  &SsdSpace::small_data,
                                 &SsdSpace::hot_data, &SsdSpace::other_data, &SsdSpace::other_data};
  static_assert(kAccounts.size() == names_of(Claim{}).size());
  SsdSpace space;
  for (const Chunk& chunk : layout.chunks) {
    for (const Stripe& stripe : chunk.stripes) {
      if (stripe.devid == ssd.id) space.*kAccounts.at(static_cast<size_t>(chunk.owner)) += chunk.stripe_length();
    }
  }
  const Bytes unallocated =
      minus_or_zero(ssd.size, space.metadata + space.small_data + space.other_data + space.fast_data + space.hot_data);
  space.metadata_reserved = std::min(ssd.metadata_reserved, unallocated);
  space.free = unallocated - space.metadata_reserved;
  return space;
}

Bytes small_room_on_ssds(const Layout& layout) {
  Bytes room = 0;
  for (const Chunk& chunk : layout.chunks)
    room += chunk.owner == Claim::small && cost(layout, chunk) == kWanted ? chunk.small_room : 0;
  return room;
}

}  // namespace tierd
