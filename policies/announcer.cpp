#include "policies/announcer.hpp"

#include <algorithm>
#include <utility>

namespace tierd {

std::vector<Event> Announcer::new_warnings(const std::vector<std::string>& warnings) {
  std::vector<Event> events;
  for (const std::string& warning : warnings) {
    if (!warned_.contains(warning)) events.push_back({"config", "mismatch", warning, Severity::warning});
  }
  warned_ = {warnings.begin(), warnings.end()};
  return events;
}

std::vector<Event> Announcer::new_advice(const Plan& plan) {
  std::vector<Event> events;
  // Only a settled pool shows that a trouble has ended: moves make room come and go.
  if (plan.state == PlacementState::converged) {
    std::erase_if(advised_, [&](const std::string& code) {
      return std::ranges::none_of(plan.advice,
                                  [&](const Advice& advice) { return advice.urgent && advice.code == code; });
    });
  }
  for (const Advice& advice : plan.advice) {
    if (advice.urgent && advised_.insert(advice.code).second)
      events.push_back({"advice", advice.code, advice.message + ". " + advice.remedy, Severity::warning});
  }
  return events;
}

std::optional<Event> Announcer::new_state(const Plan& plan) {
  if (plan.state == PlacementState::moving) return std::nullopt;
  const bool trouble = plan.state == PlacementState::blocked || plan.state == PlacementState::impossible;
  const std::string state = name(plan.state) + (trouble || every_reason_ ? plan.reason : plan.waiting_for);
  if (std::exchange(state_, state) == state) return std::nullopt;
  // Somebody's balance or a pause is no fault.
  const bool alarming = trouble && (plan.blockers.empty() || !plan.blockers.front().only_for_moves ||
                                    plan.blockers.front().code == "quotas");
  return Event{
      "placement",
      name(plan.state),
      "placement is " + name(plan.state) + ": " + plan.reason + (plan.remedy.empty() ? "" : ". " + plan.remedy),
      alarming || plan.waiting_for == "budget" ? Severity::warning : Severity::info,
      std::nullopt,
      {{"misplaced_metadata_bytes", real(plan.misplaced_metadata)},
       {"misplaced_data_bytes", real(plan.misplaced_data)}}};
}

}  // namespace tierd
