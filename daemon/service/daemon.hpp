#pragma once

#include "pool/paths.hpp"

namespace tierd {

// Returns after SIGTERM or SIGINT, once every temporary change is undone. False if one could not be.
bool run_daemon(const Paths& paths, bool dry_run);

}  // namespace tierd
