#include "service/report.hpp"

#include <map>

#include "base/clock.hpp"
#include "kernel/patched.hpp"
#include "kernel/sysfs.hpp"
#include "service/fence_marker.hpp"
#include "service/pause.hpp"
#include "service/read_control.hpp"

namespace tierd {
namespace {

Json device_report(const Member& member, const Degradation& degradation, const std::optional<PerKind<Bytes>>& held) {
  const auto hint = role_of_hint(member.hint);
  const Classification& what = member.choice.classification;
  const BlockDevice block = member.block.value_or(BlockDevice{});
  const bool stalled = std::ranges::count(degradation.stalled, member.id) > 0;
  const bool sized = !member.uuid.empty();
  return {{"devid", member.id},
          {"path", or_null(member.path)},
          {"class", name(what.device_class)},
          {"class_evidence", what.evidence},
          {"role", name(member.choice.role)},
          {"role_source", name(member.choice.source)},
          {"hint", hint ? Json(name(*hint)) : Json()},
          {"model", or_null(block.model)},
          {"serial", or_null(block.serial)},
          {"size_bytes", sized ? Json(member.size) : Json()},
          {"unallocated_bytes", sized ? Json(minus_or_zero(member.size, member.allocated)) : Json()},
          {"data_bytes", held ? Json((*held)[Kind::data]) : Json()},
          {"metadata_bytes", held ? Json((*held)[Kind::metadata] + (*held)[Kind::system]) : Json()},
          {"health", member.missing ? "missing"
                     : stalled      ? "stalled"
                                    : "unknown"},
          {"health_reason", member.missing ? "btrfs cannot reach it"
                            : stalled      ? "it has requests in flight, and completes none"
                                           : "no daemon is watching it"},
          {"error_count", member.errors.all},
          {"new_errors", std::ranges::count(degradation.failing, member.id) > 0},
          {"steering", nullptr},
          {"read_latency_ms", nullptr},
          {"baseline_latency_ms", nullptr},
          {"reads_per_second", nullptr},
          {"read_share", nullptr},
          {"read_stats", nullptr}};
}

Json read_stats_report(const std::string& uuid, DevId id) {
  Json report;
  for (const auto& [key, value] : read_stats(Sysfs(uuid), id)) report[key] = value;
  // There, zero means that the kernel has no sample.
  if (report.contains("health_avg") && report["health_avg"] == 0) report["health_avg"] = report["score"] = nullptr;
  return report;
}

Json room_report(const Layout& layout) {
  const Unallocated unallocated = unallocated_of(layout);
  const FastCopies copies = fast_copies(layout);
  const auto fast = devices_up_to(layout, Kind::metadata, kWanted);
  return {{"free_for_data_bytes", room_for(layout, unallocated, Kind::data, kLastResort)},
          {"free_for_metadata_bytes", room_for(layout, unallocated, Kind::metadata, kLastResort)},
          {"strict_roles", devices_up_to(layout, Kind::data, kLastResort).size() +
                                   devices_up_to(layout, Kind::metadata, kLastResort).size() <
                               2 * layout.devices.size()},
          {"ssd_headroom_bytes", fast.empty() ? Json() : Json(room_for(layout, unallocated, Kind::metadata, kWanted))},
          {"metadata_copies", copies.of},
          {"fast_metadata_copies", copies.fewest},
          {"slow_metadata_read_share", copies.slow_share}};
}

Json advice_report(const Plan& plan) {
  Json list = Json::array();
  for (const Advice& advice : plan.advice) {
    list.push_back(
        {{"code", advice.code}, {"message", advice.message}, {"remedy", advice.remedy}, {"urgent", advice.urgent}});
  }
  return list;
}

Json kernel_report(const Survey& survey) {
  return {{"release", kernel_release()},
          {"hints", survey.has_hints()},
          {"hints_honoured", survey.has_hints() ? Json(survey.trusts_hints()) : Json()},
          {"other_hint_file", has_other_hint_file(Sysfs(survey.uuid()))},
          {"read_policies", survey.read_policies.modes}};
}

Json devices_report(const Survey& survey) {
  std::map<DevId, PerKind<Bytes>> held;
  if (survey.layout) {
    for (const Chunk& chunk : survey.layout->chunks) {
      for (const Stripe& stripe : chunk.stripes) held[stripe.devid][chunk.kind] += chunk.stripe_length();
    }
  }
  Json devices = Json::array();
  for (const Member& member : survey.members) {
    devices.push_back(device_report(member, survey.conditions.degradation,
                                    survey.layout ? std::optional(held[member.id]) : std::nullopt));
  }
  return devices;
}

}  // namespace

Json placement_report(const Plan& plan, bool known) {
  Json blockers = Json::array();
  for (const Blocker& blocker : plan.blockers) {
    blockers.push_back({{"code", blocker.code}, {"reason", blocker.reason}, {"remedy", blocker.remedy}});
  }
  return {{"state", name(plan.state)},
          {"reason", plan.reason},
          {"remedy", or_null(plan.remedy)},
          {"state_age_seconds", nullptr},
          {"waiting_for", or_null(plan.waiting_for)},
          {"misplaced_metadata_bytes", known ? Json(plan.misplaced_metadata) : Json()},
          {"misplaced_data_bytes", known ? Json(plan.misplaced_data) : Json()},
          {"shortfall_bytes", known ? Json(plan.shortfall) : Json()},
          {"blockers", blockers}};
}

Json pool_report(const Survey& survey, const Plan& plan) {
  const Filesystem& filesystem = survey.pool.filesystem;
  const auto profile = [&](Kind kind) { return survey.layout ? Json(name(survey.layout->profile(kind))) : Json(); };
  Json report{{"uuid", filesystem.uuid},
              {"label", filesystem.label},
              {"mount", filesystem.path()},
              {"managed", survey.pool.managed},
              {"kernel", kernel_report(survey)},
              {"profiles", {{"data", profile(Kind::data)}, {"metadata", profile(Kind::metadata)}}},
              {"free_bytes", or_null(survey.free_space)},
              {"read_policy",
               {{"current", survey.read_policies.current.text()},
                {"reason", survey.read_policies.modes.size() < 2 ? kHowToSteer : "no daemon is steering reads"},
                {"mode", "observed"},
                {"switches", nullptr}}},
              {"placement", nullptr},
              {"degraded", survey.conditions.degradation.any()},
              {"interrupted_move", false},
              {"paused", survey.paused_until.has_value()},
              {"paused_until", survey.paused_until == kUntilResumed ? Json() : or_null(survey.paused_until)},
              {"fences", Json::array()},
              {"fence_alarm", nullptr},
              {"standing_fence", false},
              {"moved_bytes", nullptr},
              {"room", survey.layout ? room_report(*survey.layout) : Json()},
              {"advice", nullptr},
              {"acknowledged", survey.pool.config.acknowledged},
              {"warnings", survey.warnings},
              {"devices", devices_report(survey)}};
  add_plan(report, plan);
  add_fences(report);
  add_read_stats(report);
  return report;
}

void add_plan(Json& report, const Plan& plan) {
  report["placement"] = placement_report(plan, !report["room"].is_null());
  report["advice"] = advice_report(plan);
}

void add_fences(Json& report) {
  const auto marker = read_fence_marker(report["uuid"]);
  report["fences"] = fences_report(marker ? marker->record.bare_fences() : std::vector<Fence>{});
  report["fence_alarm"] = or_null(marker ? marker->alarm(uptime()) : std::nullopt);
}

void add_read_stats(Json& report) {
  for (Json& device : report["devices"]) device["read_stats"] = read_stats_report(report["uuid"], device["devid"]);
}

Json failed_pool_report(const Pool& pool, const std::string& error) {
  const Survey survey{.pool = pool, .read_policies = Sysfs(pool.filesystem.uuid).read_policies()};
  return pool_report(survey, {.state = PlacementState::blocked, .reason = error});
}

Json absent_report(const std::vector<AbsentPool>& absent) {
  Json list = Json::array();
  for (const AbsentPool& pool : absent)
    list.push_back({{"match", pool.match}, {"reason", pool.reason}, {"acknowledged", pool.acknowledged}});
  return list;
}

Json view_without_daemon(const std::vector<AbsentPool>& absent) {
  return {{"daemon", {{"running", false}}}, {"filesystems", Json::array()}, {"absent", absent_report(absent)}};
}

Json event_report(const Event& event) {
  return {{"kind", event.kind},
          {"reason", event.reason},
          {"severity", name(event.severity)},
          {"devid", or_null(event.devid)},
          {"message", event.message},
          {"numbers", event.numbers}};
}

Json fences_report(const std::vector<Fence>& fences) {
  Json list = Json::array();
  for (const Fence& fence : fences)
    list.push_back({{"devid", fence.devid}, {"from_bytes", fence.from}, {"to_bytes", fence.to}});
  return list;
}

}  // namespace tierd
