// Which hints a patched kernel should be given.
#pragma once

#include <vector>

#include "policies/model/layout.hpp"

namespace tierd {

struct HintChange {
  DevId devid = 0;
  Role from = Role::prefer_data;
  Role to = Role::prefer_data;
};

// Whether its detected role would put two copies of the metadata on one disk, which only its owner may choose.
bool would_double_up(const Layout& layout, const Device& device);

// Whether the hint for its role would send data to the devices that are not meant for data first.
bool misranks(const Layout& layout, const Device& device);

// Only those that differ, since every write commits a transaction.
std::vector<HintChange> hint_changes(const Layout& layout);
// Those that make the kernel put data on the prefer-metadata devices first. Metadata still prefers them too.
std::vector<HintChange> hints_for_promotion(const Layout& layout);
std::string describe(const HintChange& change);

}  // namespace tierd
