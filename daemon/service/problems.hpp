// Reads a status report for what needs its owner's attention, and what to do about it.
#pragma once

#include "service/json.hpp"

namespace tierd {

// Adds `problems`, worst first, and `ok`.
void add_problems(Json& status);
// Then a lack of problems proves little. Only root or the daemon can see a placement.
bool has_unseen_placement(const Json& status);

}  // namespace tierd
