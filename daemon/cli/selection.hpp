// Which pools a command works on.
#pragma once

#include <functional>

#include "cli/commands.hpp"
#include "cli/console.hpp"

namespace tierd {

// The named one, or else every mounted one.
Pools named_or_mounted(const Invocation& invocation, const Config& config);
// The named one, or else those that the config lists; with none listed, it is a usage error.
Pools named_or_listed(const Invocation& invocation, const std::string& command);

// Runs `work` on each pool with a console of its own. One pool's failure does not stop the others.
int for_each_pool(const Pools& pools, const Invocation& invocation,
                  const std::function<int(const Pool&, Console&)>& work);

std::optional<Seconds> duration_of(const Invocation& invocation);

}  // namespace tierd
