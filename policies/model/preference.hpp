// How much a device with a role wants chunks with an affinity. Costs and allocator hints both follow from this.
#pragma once

#include <vector>

#include "policies/model/layout.hpp"

namespace tierd {

// In the order in which a kernel with hints takes devices.
enum class Preference { only, preferred, tolerated, last_resort, never };
Preference preference(Role role, Affinity affinity);

// How unwelcome one stripe is on a device. Each level outweighs any number of stripes on the level before.
using Cost = uint64_t;
inline constexpr Cost kWanted = 0;
inline constexpr Cost kTolerated = 1;
inline constexpr Cost kLastResort = 1U << 10U;
inline constexpr Cost kForbidden = 1U << 20U;
Cost cost(Role role, Affinity affinity);

std::vector<DevId> devices_up_to(const Layout& layout, Affinity affinity, Cost most);

}  // namespace tierd
