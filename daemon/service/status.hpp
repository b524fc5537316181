// Puts together the status: the daemon's view where it has a fresh one, otherwise a look of our own.
#pragma once

#include "service/json.hpp"
#include "service/paths.hpp"

namespace tierd {

Json gather_status(const Paths& paths, const std::string& filesystem);

// Empty if no daemon runs. Throws what the daemon refuses with.
std::optional<Json> request_from_daemon(const Paths& paths, const Json& request);

}  // namespace tierd
