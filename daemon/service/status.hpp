// Puts together the status: the daemon's view where it has a fresh one, otherwise a look of our own.
#pragma once

#include "service/json.hpp"
#include "service/paths.hpp"
#include "service/pools.hpp"

namespace tierd {

Json gather_status(const Paths& paths, const std::string& filesystem);

// Whether the view's report still shows the filesystem as it is.
bool is_fresh(Json& view, const Filesystem& filesystem);

// Takes a look of its own at any pool that the view lacks.
Json status_from(Json view, const std::vector<Pool>& pools, const Paths& paths);

// Empty if no daemon runs. Throws what the daemon refuses with.
std::optional<Json> request_from_daemon(const Paths& paths, const Json& request);

}  // namespace tierd
