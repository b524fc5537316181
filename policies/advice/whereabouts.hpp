// Sums up on which disks the bytes of some files lie, and by which rule.
#pragma once

#include <map>

#include "policies/claims/claims.hpp"

namespace tierd {

enum class Location { ssd, both, hdd };  // both: some copies or stripes on each
constexpr auto names_of(Location) { return std::array{"ssd", "both", "hdd"}; }

enum class PlacementRule {
  metadata,
  small,
  small_waiting,
  small_left,
  chance,
  leaving,
  bulk,
  fast,
  fast_waiting,
  promoted,
  hot,
  slow
};
constexpr auto names_of(PlacementRule) {
  return std::array{"metadata", "small", "small-waiting", "small-left", "chance", "leaving",
                    "default",  "fast",  "fast-waiting",  "promoted",   "hot",    "slow"};
}
std::string explain(PlacementRule rule);

class Whereabouts {
 public:
  Whereabouts(const Layout& layout, const Claims& claims);

  // Without an address, the bytes are kept in the metadata. False if no chunk holds the address.
  // `listed` is `fast` or `slow` for a file that the config lists so.
  bool add(std::optional<Bytes> address, Bytes length, std::optional<PlacementRule> listed = std::nullopt);

  const std::map<std::pair<Location, PlacementRule>, Bytes>& parts() const { return parts_; }
  Bytes on(Location tier) const;

 private:
  const Layout& layout_;
  const bool small_;
  Location metadata_;
  std::map<std::pair<Location, PlacementRule>, Bytes> parts_;
};

}  // namespace tierd
