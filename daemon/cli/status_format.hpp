#pragma once

#include "service/json.hpp"

namespace tierd {

// For 80 columns: the verdict and the next step first, then each pool.
std::string write_status(const Json& status, bool as_json);
// The verdict, and how each device is being read.
std::string format_live_status(const Json& status);

}  // namespace tierd
