#pragma once

#include <functional>

#include "cli/commands.hpp"
#include "cli/console.hpp"

namespace tierd {

// Runs `work` on each pool with a console of its own. One pool's failure does not stop the others.
int for_each_pool(const Pools& pools, const Invocation& invocation,
                  const std::function<int(const Pool&, Console&)>& work);

}  // namespace tierd
