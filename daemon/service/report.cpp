#include "service/report.hpp"

#include <map>

#include "kernel/sysfs.hpp"
#include "service/read_control.hpp"

namespace tierd {
namespace {

Json device_report(const Member& member, const std::optional<PerKind<Bytes>>& held) {
  const Classification& what = member.choice.classification;
  const BlockDevice block = member.block.value_or(BlockDevice{});
  const bool sized = !member.uuid.empty();
  return {{"devid", member.id},
          {"path", or_null(member.path)},
          {"class", name(what.device_class)},
          {"class_evidence", what.evidence},
          {"role", name(member.choice.role)},
          {"role_source", name(member.choice.source)},
          {"model", or_null(block.model)},
          {"serial", or_null(block.serial)},
          {"size_bytes", sized ? Json(member.size) : Json()},
          {"unallocated_bytes", sized ? Json(minus_or_zero(member.size, member.allocated)) : Json()},
          {"data_bytes", held ? Json((*held)[Kind::data]) : Json()},
          {"metadata_bytes", held ? Json((*held)[Kind::metadata] + (*held)[Kind::system]) : Json()},
          {"health", member.missing ? "missing" : "unknown"},
          {"health_reason", member.missing ? "btrfs cannot reach it" : "no daemon is watching it"},
          {"steering", nullptr},
          {"read_latency_ms", nullptr},
          {"baseline_latency_ms", nullptr},
          {"reads_per_second", nullptr},
          {"read_share", nullptr}};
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
    devices.push_back(device_report(member, survey.layout ? std::optional(held[member.id]) : std::nullopt));
  }
  return devices;
}

Json placement_report(const Plan& plan, bool known) {
  Json blockers = Json::array();
  for (const Blocker& blocker : plan.blockers) {
    blockers.push_back({{"code", blocker.code}, {"reason", blocker.reason}, {"remedy", blocker.remedy}});
  }
  return {{"state", name(plan.state)},
          {"reason", plan.reason},
          {"remedy", or_null(plan.remedy)},
          {"misplaced_metadata_bytes", known ? Json(plan.misplaced_metadata) : Json()},
          {"misplaced_data_bytes", known ? Json(plan.misplaced_data) : Json()},
          {"shortfall_bytes", known ? Json(plan.shortfall) : Json()},
          {"blockers", blockers}};
}

}  // namespace

Json pool_report(const Survey& survey, const Plan& plan) {
  const Filesystem& filesystem = survey.pool.filesystem;
  const auto profile = [&](Kind kind) { return survey.layout ? Json(name(survey.layout->profile(kind))) : Json(); };
  return {{"uuid", filesystem.uuid},
          {"label", filesystem.label},
          {"mount", filesystem.path()},
          {"managed", survey.pool.managed},
          {"kernel", {{"release", kernel_release()}, {"hints", false}, {"read_policies", survey.read_policies.modes}}},
          {"profiles", {{"data", profile(Kind::data)}, {"metadata", profile(Kind::metadata)}}},
          {"free_bytes", or_null(survey.free_space)},
          {"read_policy",
           {{"current", survey.read_policies.current.text()},
            {"reason", survey.read_policies.modes.size() < 2 ? kHowToSteer : "no daemon is steering reads"},
            {"mode", "observed"},
            {"switches", nullptr}}},
          {"placement", placement_report(plan, survey.layout.has_value())},
          {"warnings", survey.warnings},
          {"devices", devices_report(survey)}};
}

Json failed_pool_report(const Pool& pool, const std::string& error) {
  const Survey survey{.pool = pool, .read_policies = Sysfs(pool.filesystem.uuid).read_policies()};
  return pool_report(survey, {.state = PlacementState::blocked, .reason = error});
}

Json absent_report(const std::vector<AbsentPool>& absent) {
  Json list = Json::array();
  for (const AbsentPool& pool : absent) list.push_back({{"match", pool.match}, {"reason", pool.reason}});
  return list;
}

Json event_report(const Event& event) {
  return {{"kind", event.kind},
          {"reason", event.reason},
          {"severity", name(event.severity)},
          {"devid", or_null(event.devid)},
          {"message", event.message},
          {"numbers", event.numbers}};
}

}  // namespace tierd
