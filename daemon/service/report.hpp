// A pool as `status --json` shows it.
#pragma once

#include "service/json.hpp"
#include "service/survey.hpp"

namespace tierd {

Json pool_report(const Survey& survey, const Plan& plan);
// For a pool that could not be surveyed.
Json failed_pool_report(const Pool& pool, const std::string& error);
Json fences_report(const std::vector<Fence>& fences);
Json event_report(const Event& event);
Json absent_report(const std::vector<AbsentPool>& absent);

}  // namespace tierd
