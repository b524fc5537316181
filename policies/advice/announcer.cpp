#include "policies/advice/announcer.hpp"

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

std::vector<Event> Announcer::new_advice(const std::vector<Advice>& advice, PlacementState state) {
  std::vector<Event> events;
  // Only a settled pool shows that a trouble has ended: moves make room come and go.
  if (state != PlacementState::moving && state != PlacementState::pending) {
    std::erase_if(advised_, [&](const std::string& code) {
      return std::ranges::none_of(advice, [&](const Advice& item) { return item.urgent && item.code == code; });
    });
  }
  for (const Advice& item : advice) {
    if (item.urgent && advised_.insert(item.code).second)
      events.push_back({"advice", item.code, item.message + ". " + item.remedy, Severity::warning});
  }
  return events;
}

std::optional<Event> Announcer::new_state(const Plan& plan, std::optional<WaitCode> waiting_for) {
  if (plan.state == PlacementState::moving) return std::nullopt;
  const bool trouble = plan.state == PlacementState::blocked || plan.state == PlacementState::impossible;
  const std::string state = name(plan.state) + (trouble || every_reason_ ? plan.reason
                                                : waiting_for            ? name(*waiting_for)
                                                                         : "");
  if (std::exchange(state_, state) == state) return std::nullopt;
  // Somebody's balance or a pause is no fault.
  const bool alarming = trouble && (plan.blockers.empty() || !plan.blockers.front().only_for_moves ||
                                    plan.blockers.front().code == BlockerCode::quotas ||
                                    plan.blockers.front().code == BlockerCode::top_level);
  return Event{"placement",
               name(plan.state),
               "placement is " + state_text(plan.state, plan.is_full) + ": " + plan.reason +
                   (plan.remedy.empty() ? "" : ". " + plan.remedy),
               alarming || waiting_for == WaitCode::budget ? Severity::warning : Severity::info,
               std::nullopt,
               {{"misplaced_metadata_bytes", real(plan.misplaced_metadata)},
                {"misplaced_data_bytes", real(plan.misplaced_data)}}};
}

std::optional<Event> Announcer::new_degradation(const Degradation& found, bool on_record, const std::string& mount) {
  const auto before = std::exchange(degraded_, found.any());
  if (found.any() && before != true)
    return Event{"health", "degraded", found.text() + ". " + found.remedy(mount), Severity::warning};
  if (!found.any() && before.value_or(on_record))
    return as_all_clear({"health", "all-clear", "the filesystem is no longer degraded"});
  return std::nullopt;
}

}  // namespace tierd
