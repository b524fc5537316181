#include "policies/claims/claims.hpp"

#include <boost/range/adaptor/reversed.hpp>

#include <algorithm>

#include "policies/claims/file_claims.hpp"
#include "policies/claims/goal.hpp"
#include "policies/claims/metadata_room.hpp"
#include "policies/claims/write_room.hpp"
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
  // Unless it `may_displace`, it evicts nothing for the sake of a better chunk or of room for writes.
  Settlement(Layout& layout, const Allocator& allocator, const Claims& claims, const Terms& terms, bool clearing,
             bool may_displace)
      : layout_(layout),
        terms_(terms),
        claims_(claims),
        stripe_(allocator.stripe_size(Kind::data)),
        ledger_(layout, allocator, claims.budget, clearing),
        arena_{layout, ledger_, terms.writes_left.value_or(~Bytes{0}), may_displace,
               classes_with_too_many_gaps(layout, minus_or_zero(terms.free, terms.floor))} {
    std::vector<Bytes> on_hdds;
    for (const Device& device : layout.devices) {
      if (cost(device.role, kDataOnHdds) == kWanted) on_hdds.push_back(allocator.allocatable(device.id));
    }
    hdd_room_ = true_room(allocator.shape(Kind::data), on_hdds);
    for (Chunk& chunk : layout.chunks) {
      if (chunk.kind == Kind::data)
        std::tie(chunk.owner, chunk.target, chunk.is_steered) = std::tuple(Claim::none, Tier::hdd, false);
    }
  }

  Claims settle(const std::vector<Demand>& demands) {
    for (Chunk& chunk : layout_.chunks) {
      if (chunk.worth.is_demoted) ledger_.give_up(chunk);
    }
    for (const Demand& demand : demands) std::visit([&](const auto& form) { grant(demand, form); }, demand.form);
    keep_what_is_there_by_chance();
    hold_back_what_has_nowhere_to_go();
    conclude_write_room(arena_, terms_.free, claims_.room);
    steer_leavers();
    return claims_;
  }

 private:
  bool is_file_chunk(const Chunk& chunk) const { return layout_.file_chunk_at(chunk.start) != nullptr; }

  size_t stripes_on_ssds(const Chunk& chunk) const {
    return static_cast<size_t>(std::ranges::count_if(
        chunk.stripes, [&](const Stripe& stripe) { return layout_.device(stripe.devid).keeps_data; }));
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

  bool may_keep_room() const {
    return terms_.may_keep_room && ledger_.obstacle_to_promotion() == ClaimLimit::none && claims_.budget != 0U;
  }

  void grant(const Demand& demand, const ForFiles& form) {
    const FileClaim& claim = claims_.files[demand.claim] = settle_file_claim(arena_, demand, form);
    if (!form.are_live || !may_keep_room()) return;
    for (const SizeClass size_class : kCopyClasses) {
      const Bytes open = minus_or_zero(claim.room[size_class], claim.granted[size_class]);
      ledger_.add_room(size_class, open);
      claims_.room.ready[size_class] += open;
    }
    if (arena_.writes_left == 0) claims_.room.limit = ClaimLimit::daily_writes;
    if (arena_.may_displace) keep_room_for_small_writes(arena_, demand.claim, claims_.room);
  }

  void grant(const Demand& /*demand*/, const ForSmallChunks& /*form*/) {
    claims_.small = true;
    for (const Chunk& chunk : layout_.chunks) {
      if (is_file_chunk(chunk)) continue;
      const Bytes small = share_of(chunk.contents.small, 1 - chunk.worth.slow_share);
      claims_.small_data += small;
      if (stripes_on_ssds(chunk) == chunk.stripes.size()) claims_.small_on_ssds += small;
    }
    if (!layout_.size_classes) {
      claims_.small_left = claims_.small_data - claims_.small_on_ssds;
      claims_.small_limit = ClaimLimit::no_size_classes;
      return;
    }
    const Bytes capacity = ledger_.capacity();
    Contest contest(arena_, Claim::small, [&](const Chunk& chunk) {
      if (stripes_on_ssds(chunk) == chunk.stripes.size()) return chunk.is_mostly_small();
      if (chunk.contents.small <= share_of(chunk.used, tunables::kLeastSmallShare)) return false;
      // The large extents of a mixed chunk would follow the small ones to the SSDs.
      const bool cramped = chunk.used - chunk.contents.small > hdd_room_ / 2;
      if (cramped) leave({&chunk, ClaimLimit::hdd_space});
      return !cramped;
    });
    // With space for only one chunk, the data that is there has more use of it.
    if (may_keep_room() && capacity >= 2 * ledger_.chunk_length()) keep_room_for_small_files(contest);
    contest.promote();
    contest.swap_the_worst();
    for (const auto* losers : {&contest.evicted(), &contest.losers()}) {
      for (const auto& [chunk, limit] : *losers) leave({chunk, limit});
    }
    if (const ClaimLimit obstacle = ledger_.obstacle_to_promotion(); obstacle != ClaimLimit::none)
      claims_.small_limit = obstacle;
  }

  void keep_room_for_small_files(Contest& contest) {
    keep_room_for_small_writes(arena_, Claim::small, claims_.room);
    if (ledger_.kept_open()[SizeClass::small] >= share_of(ledger_.chunk_length(), tunables::kLeastOpenRoom)) return;
    claims_.small_is_contested = true;
    if (contest.residents().size() > 1 && contest.evict_the_worst())
      keep_room_for_small_writes(arena_, Claim::small, claims_.room);
  }

  void leave(std::pair<const Chunk*, ClaimLimit> loser) {
    const auto [chunk, limit] = loser;
    claims_.small_left += share_of(chunk->contents.small, 1 - chunk->worth.slow_share);
    claims_.small_limit = limit;
    claims_.small_is_contested |= limit == ClaimLimit::budget || limit == ClaimLimit::ssd_space;
  }

  void grant(const Demand& /*demand*/, const ForWrites& form) {
    WriteRoom& room = claims_.room;
    room.configured = true;
    room.limit = claims_.budget == 0U ? ClaimLimit::budget : ledger_.obstacle_to_promotion();
    if (!may_keep_room()) return;
    if (!arena_.may_displace) room.limit = ClaimLimit::hdd_space;
    keep_room_for_all_writes(arena_, form.amount, room);
    for (auto& [claim, share] : claims_.files)
      share.keeps_plugs &=
          2 * claims_.files.size() * ledger_.chunk_length() <= share_of(terms_.free, tunables::kShareHeldInPlugs);
  }

  // The newest leave first, since they tend to be the emptiest, and the last on their device. Of data that has landed,
  // the coldest and oldest does.
  void keep_what_is_there_by_chance() {
    std::vector<Chunk*> chunks;
    for (Chunk& chunk : layout_.chunks) {
      if (chunk.kind == Kind::data && ledger_.is_undecided(chunk) && may_stay(chunk)) chunks.push_back(&chunk);
    }
    if (claims_.room.configured)
      std::ranges::sort(chunks, std::greater{},
                        [](const Chunk* chunk) { return std::pair(chunk->worth.seeks, chunk->start); });
    for (Chunk* chunk : chunks) ledger_.keep_if_it_fits(*chunk, Claim::chance, chunk->length);
  }

  // Their extents would otherwise go to the room in the SSDs' other chunks.
  void steer_leavers() {
    if (devices_up_to(layout_, kDataOnHdds, kWanted).size() < layout_.geometry_of(Kind::data).min_devices) return;
    for (const auto& [chunk, for_room] : ledger_.leavers())
      chunk->is_steered = chunk->target == Tier::hdd && chunk->contents.size_class && is_on_ssds(layout_, *chunk);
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
  const Terms& terms_;
  Claims claims_;
  const Bytes stripe_;
  SsdLedger ledger_;
  Arena arena_;
  Bytes hdd_room_ = 0;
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
    if (const auto* files = std::get_if<ForFiles>(&demand.form)) asks_for_data |= files->copies.total() > 0;
  }
  asks_for_data |= std::ranges::any_of(
      layout.chunks, [&](const Chunk& chunk) { return chunk.worth.named > 0 && !is_on_ssds(layout, chunk); });
  for (Device& device : layout.devices)
    device.keeps_data =
        device.role == Role::prefer_metadata && (asks_for_data || !device.role_by_hand) && claims.budget != 0U;
  share_out_metadata_room(layout, claims.metadata_reserved);
  const Allocator allocator(layout);
  const auto settle = [&](bool may_displace) {
    const auto pass = [&](bool clearing) {
      return Settlement(layout, allocator, claims, terms, clearing, may_displace).settle(demands);
    };
    const Claims settled = pass(terms.was_evicting);
    return settled.evicting && !terms.was_evicting ? pass(true) : settled;
  };
  const Claims settled = settle(true);
  return settled.overdue > 0 ? settle(false) : settled;
}

SsdSpace space_by_claim(const Layout& layout, const Device& ssd) {
  // In the order of the claims.
  constexpr std::array kAccounts{&SsdSpace::metadata,  &SsdSpace::fast_data,  &SsdSpace::small_data,
                                 &SsdSpace::hot_data,  &SsdSpace::write_room, &SsdSpace::other_data,
                                 &SsdSpace::other_data};
  static_assert(kAccounts.size() == names_of(Claim{}).size());
  SsdSpace space;
  for (const Chunk& chunk : layout.chunks) {
    for (const Stripe& stripe : chunk.stripes) {
      if (stripe.devid == ssd.id) space.*kAccounts.at(static_cast<size_t>(chunk.owner)) += chunk.stripe_length();
    }
  }
  const Bytes unallocated = minus_or_zero(ssd.size, space.metadata + space.small_data + space.other_data +
                                                        space.fast_data + space.hot_data + space.write_room);
  space.metadata_reserved = std::min(ssd.metadata_reserved, unallocated);
  space.free = unallocated - space.metadata_reserved;
  return space;
}

BytesByClass open_room_on_ssds(const Layout& layout) {
  BytesByClass room;
  for (const Chunk& chunk : layout.chunks) {
    if (chunk.target != Tier::hdd && offers_room(layout, chunk))
      room[*chunk.contents.size_class] += chunk.contents.room;
  }
  return room;
}

}  // namespace tierd
