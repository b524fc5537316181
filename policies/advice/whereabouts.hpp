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
  slow,
  landed
};
constexpr auto names_of(PlacementRule) {
  return std::array{"metadata", "small",        "small-waiting", "small-left", "chance", "leaving", "default",
                    "fast",     "fast-waiting", "promoted",      "hot",        "slow",   "landed"};
}
std::string explain(PlacementRule rule);

struct Why {
  std::string code;
  std::string text;

  auto operator<=>(const Why&) const = default;
};

Location location_of(const Layout& layout, const Chunk& chunk);
// Of the metadata, in which tiny files are kept.
Location location_of_metadata(const Layout& layout);
// `listed` is `fast` or `slow` for a file that the config lists so.
PlacementRule rule_for(const Layout& layout, const Chunk& chunk, const Claims& claims,
                       std::optional<PlacementRule> listed);

struct Whereabouts {
  struct Part {
    Location location;
    PlacementRule rule;
    Why why;

    auto operator<=>(const Part&) const = default;
  };
  std::map<Part, Bytes> parts;

  Bytes on(Location location) const;
};

}  // namespace tierd
