#include "pool/status_builder.hpp"

#include "base/clock.hpp"
#include "btrfs/patched.hpp"
#include "levers/fence_marker.hpp"
#include "pool/measurement.hpp"
#include "pool/pause.hpp"

namespace tierd {
namespace {

DeviceStatus device_status(const Member& member, const Degradation& degradation) {
  const BlockDevice block = member.block.value_or(BlockDevice{});
  DeviceStatus device{.id = member.id,
                      .path = member.path,
                      .device_class = member.choice.classification.device_class,
                      .class_evidence = member.choice.classification.evidence,
                      .role = member.choice.role,
                      .role_source = member.choice.source,
                      .hint = role_of_hint(member.hint),
                      .model = block.model,
                      .serial = block.serial,
                      .health_reason = "no daemon is watching it",
                      .error_count = member.errors.all,
                      .new_errors = std::ranges::count(degradation.failing, member.id) > 0};
  if (!member.uuid.empty()) {
    device.size = member.size;
    device.unallocated = minus_or_zero(member.size, member.allocated);
  }
  if (member.missing) {
    device.health = Health::missing;
    device.health_reason = "btrfs cannot reach it";
  } else if (std::ranges::count(degradation.stalled, member.id) > 0) {
    device.health = Health::stalled;
    device.health_reason = "it has requests in flight, and completes none";
  }
  return device;
}

void add_claims(PoolStatus& status, const Layout& layout, const Survey& survey) {
  const Claims& claims = survey.claims;
  const auto ssds = devices_up_to(layout, kMetadataOnSsds, kWanted);
  if (ssds.empty()) return;
  const WriteRoom& room = claims.room;
  const auto if_counted = [&](Bytes amount) { return claims.small ? std::optional(amount) : std::nullopt; };
  status.claims = {claims.metadata_reserved,
                   claims.budget,
                   claims.small,
                   if_counted(claims.small_data),
                   if_counted(claims.small_on_ssds),
                   if_counted(claims.small_left),
                   claims[Claim::fast].held + claims[Claim::fast].relocated,
                   claims[Claim::fast].left + survey.files.refused,
                   claims[Claim::hot].configured,
                   claims[Claim::hot].held + claims[Claim::hot].relocated,
                   survey.files.hot_refused,
                   survey.memory.promoted.bytes,
                   room.configured,
                   room.configured ? std::ranges::max(room.wanted.values) : 0,
                   room.least_ready(),
                   room.configured ? room.to_drain : 0,
                   room.gaps,
                   room.gaps_held,
                   survey.memory.landed.ssd_share(wall_time())};
  for (DeviceStatus& device : status.devices) {
    if (survey.files.wear.contains(device.id)) device.wear = survey.files.wear.at(device.id);
    if (std::ranges::count(ssds, device.id) > 0) device.ssd_space = space_by_claim(layout, layout.device(device.id));
  }
}

void add_layout_figures(PoolStatus& status, const Layout& layout) {
  status.profiles = {layout.profile(Kind::data), layout.profile(Kind::metadata)};
  std::map<DevId, PerKind<Bytes>> held;
  for (const Chunk& chunk : layout.chunks) {
    for (const Stripe& stripe : chunk.stripes) held[stripe.devid][chunk.kind] += chunk.stripe_length();
  }
  for (DeviceStatus& device : status.devices) {
    device.data = held[device.id][Kind::data];
    device.metadata = held[device.id][Kind::metadata] + held[device.id][Kind::system];
  }
  const Allocator allocator(layout);
  const auto admits_all = [&](Affinity affinity) {
    return devices_up_to(layout, affinity, kLastResort).size() == layout.devices.size();
  };
  const bool has_ssds = !devices_up_to(layout, kMetadataOnSsds, kWanted).empty();
  status.room = {room_for(layout, allocator, Kind::data, kLastResort),
                 room_for(layout, allocator, Kind::metadata, kLastResort),
                 !admits_all(kDataOnHdds) || !admits_all(kMetadataOnSsds),
                 has_ssds ? std::optional(room_for(layout, allocator, Kind::metadata, kWanted)) : std::nullopt,
                 fast_copies(layout)};
}

}  // namespace

PoolStatus status_of(const Survey& survey) {
  const Filesystem& filesystem = survey.pool.filesystem;
  PoolStatus status{
      .uuid = filesystem.uuid,
      .label = filesystem.label,
      .mount = filesystem.path(),
      .managed = survey.pool.managed,
      .kernel = {kernel_release(), survey.has_hints(),
                 survey.has_hints() ? std::optional(survey.trusts_hints) : std::nullopt,
                 has_other_hint_file(Sysfs(filesystem.uuid)), survey.read_policies.modes},
      .free = survey.free_space,
      .read_policy = {survey.read_policies.current.text(),
                      survey.read_policies.modes.size() < 2 ? kHowToSteer : "no daemon is steering reads"},
      .degraded = survey.conditions.degradation.any(),
      .paused = survey.paused_until.has_value(),
      .paused_until = survey.paused_until == kUntilResumed ? std::nullopt : survey.paused_until,
      .latency = gain_of(survey),
      .ssd_read_share = survey.memory.reads.ssd_share(wall_time()),
      .advice = survey.advice,
      .acknowledged = survey.pool.config.acknowledged,
      .warnings = survey.warnings,
      .fingerprint = survey.fingerprint};
  for (const Member& member : survey.members)
    status.devices.push_back(device_status(member, survey.conditions.degradation));
  if (survey.layout) {
    add_layout_figures(status, *survey.layout);
    add_claims(status, *survey.layout, survey);
  }
  refresh_fences_and_read_stats(status);
  return status;
}

PoolStatus status_of(const Survey& survey, const Plan& plan) {
  PoolStatus status = status_of(survey);
  set_placement(status, plan);
  return status;
}

PoolStatus failed_status(const Pool& pool, const std::string& error) {
  const Survey survey{{.pool = pool, .read_policies = Sysfs(pool.filesystem.uuid).read_policies()}};
  return status_of(survey, {.state = PlacementState::blocked, .reason = error});
}

void set_placement(PoolStatus& status, const Plan& plan, std::optional<WaitCode> waiting_for) {
  const auto if_known = [&](Bytes amount) { return status.room ? std::optional(amount) : std::nullopt; };
  status.placement = {plan.state,
                      plan.reason,
                      plan.remedy,
                      std::nullopt,
                      waiting_for,
                      if_known(plan.misplaced_metadata),
                      if_known(plan.misplaced_data),
                      if_known(plan.shortfall),
                      plan.blockers,
                      if_known(plan.files_to_move),
                      std::nullopt,
                      plan.is_full};
}

void refresh_fences_and_read_stats(PoolStatus& status) {
  const FenceMarker marker = read_fence_marker(status.uuid).value_or(FenceMarker{});
  status.fences = marker.record.bare_fences();
  status.fence_alarm = marker.alarm(uptime()).value_or("");
  for (DeviceStatus& device : status.devices) {
    const ReadStats stats = read_stats(Sysfs(status.uuid), device.id);
    device.read_stats.reset();
    if (stats.empty()) continue;
    auto& shown = device.read_stats.emplace(stats.begin(), stats.end());
    // There, zero means that the kernel has no sample.
    if (shown.contains("health_avg") && shown["health_avg"] == 0) shown["health_avg"] = shown["score"] = std::nullopt;
  }
}

}  // namespace tierd
