// What an owner should know where a claim on SSD space cannot be met.
#pragma once

#include "policies/advice/advice.hpp"
#include "policies/planner/claims.hpp"

namespace tierd {

std::vector<Advice> advise_on_claims(const Layout& layout, const Claims& claims);

}  // namespace tierd
