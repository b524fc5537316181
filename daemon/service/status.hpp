// Puts together the status: the daemon's where it has a fresh one, otherwise from a survey of our own.
#pragma once

#include "base/json.hpp"
#include "policies/advice/problems.hpp"
#include "pool/paths.hpp"

namespace tierd {

Status gather_status(const Paths& paths, const std::string& filesystem);
// Whether it was started with this file, but has other settings than the file now gives.
bool has_stale_config(const DaemonStatus& daemon, const Paths& paths, const Config& config);
std::vector<Problem> problems_in(const Status& status);

// Empty if no daemon runs. Throws what the daemon refuses with.
std::optional<Json> request_from_daemon(const Paths& paths, const Json& request);

}  // namespace tierd
