#include "policies/advice/problems.hpp"

#include <algorithm>

#include "policies/model/commands.hpp"
#include "policies/model/degradation.hpp"

namespace tierd {
namespace {

struct Findings {
  std::vector<Problem>& problems;
  const std::vector<std::string>& acknowledged;
  std::string uuid;
  std::string prefix;

  void add(Level level, const std::string& code, const std::string& message, const std::string& remedy = "",
           std::optional<Level> for_monitors = std::nullopt) const {
    const bool known = std::ranges::count(acknowledged, code) > 0;
    if (known && level == Level::notice) return;
    if (known) level = Level::notice;
    problems.push_back({level, code, known, uuid, prefix + message, remedy, for_monitors.value_or(level)});
  }
};

bool is_harmless(BlockerCode blocker, const PoolStatus& pool) {
  if (blocker == BlockerCode::not_root || blocker == BlockerCode::busy || blocker == BlockerCode::paused) return true;
  const bool nothing_to_move = pool.placement.misplaced_metadata == 0U && pool.placement.misplaced_data == 0U;
  return !pool.managed && nothing_to_move && blocker != BlockerCode::dup;
}

void check_placement(const PoolStatus& pool, bool daemon_running, const Findings& findings) {
  const PlacementStatus& placement = pool.placement;
  const Blocker* blocker = placement.blockers.empty() ? nullptr : &placement.blockers.front();
  const bool pending = placement.state == PlacementState::pending;
  if (placement.state == PlacementState::moving || (pending && daemon_running && pool.managed)) {
    findings.add(Level::notice, "converging", placement.reason);
  } else if (pending) {
    findings.add(
        Level::warning, "misplaced", placement.reason,
        "See " + command_on("tierd plan", pool.mount) + ", then run " + command_on("tierd apply", pool.mount) + ".");
  } else if (placement.state == PlacementState::impossible) {
    findings.add(Level::warning, "impossible", placement.reason, placement.remedy);
  } else if (placement.state == PlacementState::blocked &&
             (blocker == nullptr || blocker->code != BlockerCode::degraded)) {
    findings.add(blocker != nullptr && is_harmless(blocker->code, pool) ? Level::notice : Level::warning, "blocked",
                 placement.reason, placement.remedy);
  }
}

void check_device(const DeviceStatus& device, const std::string& mount, const Findings& findings) {
  const std::string disk = describe_disk(device.id, device.path, device.model, device.serial);
  if (device.health == Health::missing) {
    return findings.add(Level::critical, "missing",
                        devids_text({device.id}) + " is missing, so the filesystem is degraded",
                        Degradation{.missing = {device.id}}.remedy(mount));
  }
  if (device.role_source == RoleSource::drain) {
    const std::string id = std::to_string(device.id);
    findings.add(Level::notice, "drained", "`tierd drain` keeps everything off " + disk,
                 (device.unallocated == device.size ? "It is empty, so you can run " : "Once it is empty, run ") +
                     command_on("btrfs device remove " + id, mount) + ". To use it again, run " +
                     command_on("tierd drain --cancel " + id, mount) + ".");
  }
  const std::string errors = counted(device.error_count, "error") + " on " + disk;
  if (device.new_errors) {
    findings.add(Level::critical, "errors", "btrfs has counted " + errors + ", so nothing is moved",
                 Degradation{.failing = {device.id}}.remedy(mount));
  } else if (device.error_count > 0) {
    findings.add(Level::notice, "errors", "btrfs counted " + errors + " over a day ago",
                 "Clear the counts with " + command_on("btrfs device stats -z", mount) + ".");
  }
  if (device.health != Health::slow && device.health != Health::stalled) return;
  const std::string drain =
      device.device_class == DeviceClass::ssd
          ? " Or empty it with " + command_on("tierd drain " + std::to_string(device.id), mount) + "."
          : "";
  findings.add(device.health == Health::stalled ? Level::critical : Level::warning, name(device.health),
               disk + " is " + name(device.health) + ": " + device.health_reason +
                   (device.steering.empty() ? "." : ". " + device.steering),
               "Check `dmesg`, its SMART data and its cable. If it stays so, replace it with " +
                   command_on("btrfs replace start -r " + std::to_string(device.id) + " NEW-DISK", mount) +
                   ", which overwrites the new disk, and reads from the old one only what has no other good copy." +
                   drain);
}

void check_fences(const PoolStatus& pool, const Findings& findings) {
  if (!pool.fence_alarm.empty()) {
    findings.add(Level::critical, "fence-trapped", pool.fence_alarm,
                 "Until then, write as little as you can. tierd cancels a balance or a device removal before space "
                 "runs out, but never a replace.");
  }
  if (pool.interrupted_move)
    findings.add(Level::critical, "interrupted", "a move was interrupted, and devices may still be shrunk",
                 "Run `tierd restore`.");
}

void check_settings(const PoolStatus& pool, bool daemon_running, const Findings& findings) {
  if (pool.standing_fence) {
    findings.add(Level::notice, "standing-fence",
                 "a standing fence keeps new data off " + counted(pool.fences.size(), "device") +
                     ", which show less than their size");
  }
  for (const Advice& advice : pool.advice) {
    if (advice.code == kStripedDataAdvice && pool.standing_fence) continue;
    findings.add(advice.urgent ? Level::warning : Level::notice, advice.code, advice.message, advice.remedy);
  }
  if (pool.kernel.hints_honoured == false)
    findings.add(Level::notice, "hints-not-honoured",
                 "this kernel does not honour every hint, so tierd uses fences as on a stock kernel");
  if (pool.kernel.other_hint_file)
    findings.add(Level::notice, "other-hints",
                 "this kernel has an `allocation_hint` file, which tierd does not know and never writes");
  if (pool.read_policy.mode == ReadMode::foreign) {
    findings.add(Level::notice, "foreign-policy", "someone else set the read policy",
                 "Run " + command_on("tierd unpin", pool.mount) + " to hand it back to tierd.");
  }
  for (const std::string& warning : pool.warnings) findings.add(Level::warning, "config", warning);
  // A person who reads `status` knows whether they started the daemon. A monitor does not.
  if (pool.managed && !daemon_running) {
    findings.add(Level::notice, "no-daemon",
                 "the daemon is not running, so new metadata will stay wherever the kernel puts it",
                 "Start it with `systemctl enable --now tierd`.", Level::warning);
  }
}

}  // namespace

std::vector<Problem> find_problems(const Status& status, const PauseWording& pause_wording) {
  std::vector<Problem> problems;
  for (const Advice& advice : status.setup)
    Findings{problems, {}}.add(advice.urgent ? Level::warning : Level::notice, advice.code, advice.message,
                               advice.remedy);
  for (const AbsentPool& pool : status.absent) {
    Findings{problems, pool.acknowledged}.add(Level::warning, "not-mounted",
                                              "the config lists " + pool.match + ", but " + pool.reason,
                                              "Mount it, or correct the config.");
  }
  for (const PoolStatus& pool : status.filesystems) {
    const Findings findings{problems, pool.acknowledged, pool.uuid, pool.mount + ": "};
    check_fences(pool, findings);
    for (const DeviceStatus& device : pool.devices) check_device(device, pool.mount, findings);
    check_placement(pool, status.daemon.running, findings);
    if (pool.paused && pool.placement.state != PlacementState::blocked)
      findings.add(Level::notice, "paused", "moves are paused " + pause_wording(pool.paused_until));
    check_settings(pool, status.daemon.running, findings);
  }
  std::ranges::stable_sort(problems, {}, &Problem::level);
  return problems;
}

bool all_is_well(const std::vector<Problem>& problems) {
  return problems.empty() || problems.front().level == Level::notice;
}

bool has_unseen_placement(const Status& status) {
  return std::ranges::any_of(status.filesystems,
                             [](const PoolStatus& pool) { return !pool.placement.misplaced_metadata; });
}

}  // namespace tierd
