// A pool as `status --json` shows it.
#pragma once

#include "service/json.hpp"
#include "service/survey.hpp"

namespace tierd {

Json pool_report(const Survey& survey, const Plan& plan);
// Each brings its part of a pool's report up to date, at a cost that does not grow with the pool.
void add_plan(Json& report, const Plan& plan);
void add_fences(Json& report);
void add_read_stats(Json& report);
// For a pool that could not be surveyed.
Json failed_pool_report(const Pool& pool, const std::string& error);
// Without `known`, as for anyone but root, the amounts are null.
Json placement_report(const Plan& plan, bool known);
Json fences_report(const std::vector<Fence>& fences);
Json view_without_daemon(const std::vector<AbsentPool>& absent);
Json event_report(const Event& event);
Json absent_report(const std::vector<AbsentPool>& absent);

}  // namespace tierd
