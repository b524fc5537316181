#pragma once

#include "policies/pacing/schedule.hpp"

namespace tierd {

// "22:00-06:00", "mon-fri 01:00-05:00" or "sat,sun". Throws a UsageError.
Window parse_window(const std::string& text);

}  // namespace tierd
