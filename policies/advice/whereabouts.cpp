#include "policies/advice/whereabouts.hpp"

#include <algorithm>
#include <set>

#include "policies/claims/goal.hpp"

namespace tierd {
namespace {

Location location_of(const Layout& layout, const Chunk& chunk) {
  const auto is_fast = [&](const Stripe& stripe) {
    const Device& device = layout.device(stripe.devid);
    return device.is_ssd || cost(device.role, kMetadataOnSsds) == kWanted;
  };
  if (std::ranges::all_of(chunk.stripes, is_fast)) return Location::ssd;
  return std::ranges::any_of(chunk.stripes, is_fast) ? Location::both : Location::hdd;
}

PlacementRule rule_for(const Layout& layout, const Chunk& chunk, bool small, std::optional<PlacementRule> listed) {
  if (listed == PlacementRule::fast)
    return is_on_ssds(layout, chunk) ? PlacementRule::fast : PlacementRule::fast_waiting;
  if (chunk.owner == Claim::fast) return PlacementRule::promoted;
  if (chunk.owner == Claim::hot) return PlacementRule::hot;
  const bool placed = cost(layout, chunk) == kWanted;
  if (chunk.owner == Claim::small) return placed ? PlacementRule::small : PlacementRule::small_waiting;
  if (chunk.owner == Claim::chance || chunk.owner == Claim::writes) return PlacementRule::chance;
  if (!placed) return PlacementRule::leaving;
  return small && chunk.is_mostly_small() ? PlacementRule::small_left : listed.value_or(PlacementRule::bulk);
}

}  // namespace

std::string explain(PlacementRule rule) {
  constexpr std::array texts{"tiny files are kept in the metadata",
                             "small data belongs on the SSDs",
                             "small data that is still to move to the SSDs",
                             "small data that cannot move; see `tierd status`",
                             "it lies there by chance, and stays while there is room",
                             "it has no claim to stay, and is to move",
                             "no rule asks for an SSD",
                             "`data.fast` lists it",
                             "`data.fast` lists it, but it has not moved; see `tierd plan`",
                             "it was promoted, and stays while there is room",
                             "it is hot",
                             "`data.slow` lists it"};
  return texts.at(static_cast<size_t>(rule));
}

Whereabouts::Whereabouts(const Layout& layout, const Claims& claims) : layout_(layout), small_(claims.small) {
  std::set<Location> tiers;
  for (const Chunk& chunk : layout.chunks) {
    if (chunk.kind == Kind::metadata) tiers.insert(location_of(layout, chunk));
  }
  metadata_ = tiers.size() == 1 ? *tiers.begin() : Location::both;
}

bool Whereabouts::add(std::optional<Bytes> address, Bytes length, std::optional<PlacementRule> listed) {
  const Chunk* chunk = address ? chunk_holding(layout_.chunks, *address) : nullptr;
  if (address && chunk == nullptr) return false;
  if (length > 0)
    parts_[address ? std::pair(location_of(layout_, *chunk), rule_for(layout_, *chunk, small_, listed))
                   : std::pair(metadata_, PlacementRule::metadata)] += length;
  return true;
}

Bytes Whereabouts::on(Location tier) const {
  Bytes total = 0;
  for (const auto& [part, bytes] : parts_) total += part.first == tier ? bytes : 0;
  return total;
}

}  // namespace tierd
