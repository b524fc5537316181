// A status as people read it.
#pragma once

#include "policies/advice/problems.hpp"

namespace tierd {

// For 80 columns: the verdict and the next step first, then each pool.
std::string format_status(const Status& status, const std::vector<Problem>& problems, bool verbose);
// The verdict, and how each device is being read.
std::string format_live_status(const Status& status, const std::vector<Problem>& problems);

}  // namespace tierd
