// What a valid config names that cannot work on this machine.
#pragma once

#include "config/config.hpp"

namespace tierd {

// Each is a whole message. What the caller may not look at counts as usable.
std::vector<std::string> unusable_hooks(const Config& config);
std::optional<std::string> unusable_metrics_file(const Config& config);

}  // namespace tierd
