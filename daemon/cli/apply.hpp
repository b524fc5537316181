#pragma once

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "demand/surveyor.hpp"

namespace tierd {

// Converges one pool, says how it is left, and returns the exit code.
int apply_to(const Pool& pool, const Paths& paths, Console& console,
             const std::optional<FileCommand>& command = std::nullopt);

}  // namespace tierd
