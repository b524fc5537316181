// A status as `--json` shows it, which is also how the daemon hands it to a command.
#pragma once

#include "base/json.hpp"
#include "policies/advice/problems.hpp"

namespace tierd {

Json pool_json(const PoolStatus& pool);
Json placement_json(const PlacementStatus& placement);
Json gain_json(const Gain& gain);
Json fences_json(const std::vector<Fence>& fences);
Json absent_json(const std::vector<AbsentPool>& absent);
Json status_json(const Status& status, const std::vector<Problem>& problems);

Json daemon_answer(const Status& status);
// A field that an older daemon lacks keeps its default.
Status status_in(const Json& answer);

}  // namespace tierd
