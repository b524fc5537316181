#pragma once

#include <functional>

namespace tierd {

// Runs a command. What it throws becomes a complaint and an exit code.
int exit_code_of(const std::function<int()>& command);

}  // namespace tierd
