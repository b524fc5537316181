#include "policies/advice/open_alerts.hpp"

#include <algorithm>

namespace tierd {
namespace {

// An alert can be a moment ahead of the status that shows its trouble.
constexpr Seconds kOverFor = 2;

// Empty for a degraded pool, which remembers its own all-clear.
std::string subject_of(const Event& event) {
  if (event.kind == "health") return event.devid ? "health " + std::to_string(*event.devid) : "";
  if (event.kind == "advice") return "advice " + event.reason;
  if (event.kind == "read-policy")
    return event.reason == "refused" ? "read-policy failed" : "read-policy " + event.reason;
  if (event.kind == "config" || event.kind == "fence" || event.kind == "kernel-change") return event.kind;
  return "placement";
}

std::optional<std::string> disk_is_well(const PoolStatus& pool, const std::string& id) {
  const auto device =
      std::ranges::find(pool.devices, id, [](const DeviceStatus& candidate) { return std::to_string(candidate.id); });
  if (device == pool.devices.end()) return "devid " + id + " is no longer a member";
  return device->health == Health::healthy ? std::optional("devid " + id + " is healthy") : std::nullopt;
}

// Why the trouble is over, if it is.
std::optional<std::string> why_over(const std::string& kind, const std::string& detail, const PoolStatus& pool) {
  const auto if_so = [](bool is_over, const std::string& why) { return is_over ? std::optional(why) : std::nullopt; };
  const PlacementState state = pool.placement.state;
  if (pool.devices.empty()) return std::nullopt;
  if (kind == "health") return disk_is_well(pool, detail);
  if (kind == "config") return if_so(pool.warnings.empty(), "the config and the pool agree again");
  if (kind == "fence")
    return if_so(pool.fence_alarm.empty() && !pool.interrupted_move, "no device is kept shrunk any more");
  if (kind == "placement")
    return if_so(state == PlacementState::converged || state == PlacementState::off,
                 "placement is " + name(state) + ": " + pool.placement.reason);
  if (kind == "advice") {
    // Moves make room come and go.
    const auto holds = [&](const Advice& advice) { return advice.urgent && advice.code == detail; };
    return if_so(pool.room && state != PlacementState::moving && state != PlacementState::pending &&
                     std::ranges::none_of(pool.advice, holds),
                 "the warning " + detail + " no longer applies");
  }
  if (kind != "read-policy") return std::nullopt;
  if (detail == "foreign") return if_so(pool.read_policy.mode != ReadMode::foreign, "tierd has the read policy back");
  if (detail == "degraded") return if_so(!pool.degraded, "no missing device limits the read policy any more");
  return if_so(!pool.read_policy.failed, "the read policy is " + pool.read_policy.current + ", as it should be");
}

}  // namespace

void OpenAlerts::recall(const std::set<std::string>& subjects) {
  for (const std::string& subject : subjects) open_.try_emplace(subject);
}

void OpenAlerts::note(const Event& event) {
  if (event.kind == "kernel-change") kernel_has_gained_ = event.reason == "gained";
  const std::string subject = event.is_alert() ? subject_of(event) : "";
  if (subject.empty()) return;
  if (event.effect == Effect::all_clear) {
    open_.erase(subject);
  } else {
    open_[subject].reset();
  }
}

std::vector<Event> OpenAlerts::all_clears(const PoolStatus& status, Seconds now) {
  std::vector<Event> events;
  for (auto entry = open_.begin(); entry != open_.end();) {
    auto& [subject, over_since] = *entry;
    const std::string kind = subject.substr(0, subject.find(' '));
    const std::string detail = subject.substr(std::min(kind.size() + 1, subject.size()));
    const auto why = kind == "kernel-change" && kernel_has_gained_ ? "this kernel has features that the last one lacked"
                                                                   : why_over(kind, detail, status);
    over_since = why ? std::optional(over_since.value_or(now)) : std::nullopt;
    if (!why || now - over_since.value_or(now) < kOverFor) {
      ++entry;
      continue;
    }
    Event& event = events.emplace_back(as_all_clear({kind, "all-clear", "all clear: " + *why}));
    if (kind == "health") event.devid = std::strtoull(detail.c_str(), nullptr, 10);
    entry = open_.erase(entry);
  }
  return events;
}

std::set<std::string> OpenAlerts::subjects() const {
  std::set<std::string> all;
  for (const auto& entry : open_) all.insert(entry.first);
  return all;
}

}  // namespace tierd
