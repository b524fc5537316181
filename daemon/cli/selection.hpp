// Which pools a command works on.
#pragma once

#include "cli/commands.hpp"

namespace tierd {

// The named one, or else every mounted one.
Pools named_or_mounted(const Invocation& invocation, const Config& config);
// The named one, or else those that the config lists; with none listed, it is a usage error.
Pools named_or_listed(const Invocation& invocation, const std::string& command);

}  // namespace tierd
