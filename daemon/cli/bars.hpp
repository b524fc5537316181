// Shares drawn in letters, which any terminal, log and mail shows alike.
#pragma once

#include <string>
#include <vector>

#include "policies/claims/claims.hpp"

namespace tierd {

std::string share_bar(double share);
// Whatever takes any space gets at least one letter.
std::string space_bar(const SsdSpace& space);
// Of the letters that these bars have.
std::string space_legend(const std::vector<SsdSpace>& spaces);

}  // namespace tierd
