// Which hints a patched kernel should be given.
#pragma once

#include <vector>

#include "policies/layout.hpp"

namespace tierd {

struct HintChange {
  DevId devid = 0;
  Role from = Role::prefer_data;
  Role to = Role::prefer_data;
};

// Only those that differ, since every write commits a transaction.
std::vector<HintChange> hint_changes(const Layout& layout);
std::string describe(const HintChange& change);

}  // namespace tierd
