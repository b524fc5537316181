// Makes a pool's status from its survey and its plan.
#pragma once

#include "policies/advice/pool_status.hpp"
#include "pool/survey.hpp"

namespace tierd {

// With no placement yet; see set_placement().
PoolStatus status_of(const Survey& survey);
PoolStatus status_of(const Survey& survey, const Plan& plan);
// For a pool that could not be surveyed.
PoolStatus failed_status(const Pool& pool, const std::string& error);

// Each costs no more for a large pool than for a small one.
void set_placement(PoolStatus& status, const Plan& plan, std::optional<WaitCode> waiting_for = std::nullopt);
void refresh_fences_and_read_stats(PoolStatus& status);

}  // namespace tierd
