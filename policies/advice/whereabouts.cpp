#include "policies/advice/whereabouts.hpp"

#include <algorithm>
#include <set>

#include "policies/claims/goal.hpp"

namespace tierd {

Location location_of(const Layout& layout, const Chunk& chunk) {
  const auto is_fast = [&](const Stripe& stripe) {
    const Device& device = layout.device(stripe.devid);
    return device.is_ssd || cost(device.role, kMetadataOnSsds) == kWanted;
  };
  if (std::ranges::all_of(chunk.stripes, is_fast)) return Location::ssd;
  return std::ranges::any_of(chunk.stripes, is_fast) ? Location::both : Location::hdd;
}

Location location_of_metadata(const Layout& layout) {
  std::set<Location> tiers;
  for (const Chunk& chunk : layout.chunks) {
    if (chunk.kind == Kind::metadata) tiers.insert(location_of(layout, chunk));
  }
  return tiers.size() == 1 ? *tiers.begin() : Location::both;
}

PlacementRule rule_for(const Layout& layout, const Chunk& chunk, const Claims& claims,
                       std::optional<PlacementRule> listed) {
  const bool on_ssds = is_on_ssds(layout, chunk);
  if (listed == PlacementRule::fast) return on_ssds ? PlacementRule::fast : PlacementRule::fast_waiting;
  if (chunk.owner == Claim::fast && on_ssds) return PlacementRule::promoted;
  if (chunk.owner == Claim::hot && on_ssds) return PlacementRule::hot;
  if (chunk.owner == Claim::small) return on_ssds ? PlacementRule::small : PlacementRule::small_waiting;
  if (chunk.owner == Claim::chance || chunk.owner == Claim::writes)
    return claims.room.configured ? PlacementRule::landed : PlacementRule::chance;
  if (chunk.target == Tier::hdd && cost(layout, chunk) != kWanted) return PlacementRule::leaving;
  return listed.value_or(claims.small && chunk.is_mostly_small() ? PlacementRule::small_left : PlacementRule::bulk);
}

std::string explain(PlacementRule rule) {
  constexpr std::array texts{"tiny files are kept in the metadata",
                             "small data belongs on the SSDs",
                             "small data that is still to move to the SSDs",
                             "small data that cannot move; see `tierd status`",
                             "it lies there by chance, and stays while there is room",
                             "it is to leave the SSDs",
                             "no rule asks for an SSD",
                             "`data.fast` lists it",
                             "`data.fast` lists it, but it has not moved; see `tierd plan`",
                             "it was promoted, or lies beside data that was",
                             "it is hot, or lies beside data that is",
                             "`data.slow` lists it",
                             "it landed there, and drains when its room is needed"};
  return texts.at(static_cast<size_t>(rule));
}

Bytes Whereabouts::on(Location location) const {
  Bytes total = 0;
  for (const auto& [part, bytes] : parts) total += part.location == location ? bytes : 0;
  return total;
}

}  // namespace tierd
