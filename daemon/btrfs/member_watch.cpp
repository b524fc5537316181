#include "btrfs/member_watch.hpp"

#include "base/clock.hpp"
#include "policies/core/tunables.hpp"

namespace tierd {
namespace {

constexpr Seconds kLongestGap = 5;  // between two samples, beyond which the machine was suspended

bool has_stalled(const HealthWatch& health) {
  return health.health() == Health::stalled && health.silence() >= tunables::kStallThatStopsMoves;
}

}  // namespace

MemberWatch::MemberWatch(const std::string& uuid, const std::vector<MemberDevice>& members) : sysfs_(uuid) {
  for (const MemberDevice& member : members) {
    const Classification what = classify(member.block.value_or(BlockDevice{}).disks);
    watched_.push_back(
        {member, DiskStats(uuid, member), HealthWatch(what.temporary ? DeviceClass::unknown : what.device_class, {})});
  }
}

Degradation MemberWatch::sample() {
  const Seconds now = uptime();
  Degradation found;
  for (Watched& disk : watched_) {
    const Reading reading = disk.stats.read();
    disk.health.take(reading, now, kLongestGap);
    disk.health.judge(std::nullopt);
    const DevId id = disk.member.id;
    if (reading.missing) found.missing.push_back(id);
    if (has_stalled(disk.health)) found.stalled.push_back(id);
    const ErrorCounts errors = sysfs_.errors(id).value_or(ErrorCounts{});
    if (errors.all > disk.member.errors.all && !disk.first_error_at) disk.first_error_at = now;
    if (errors.of_writes > disk.member.errors.of_writes ||
        now - disk.first_error_at.value_or(now) > tunables::kGraceAfterReadError)
      found.failing.push_back(id);
  }
  return found;
}

std::vector<DevId> MemberWatch::wait_for_stalled() {
  std::vector<Watched*> silent;
  for (Watched& disk : watched_) silent.push_back(&disk);
  std::vector<DevId> stalled;
  for (Seconds pause = 0.002;; pause = std::min(2 * pause, tunables::kWatchInterval)) {
    std::erase_if(silent, [&](Watched* disk) {
      const Reading reading = disk->stats.read();
      disk->health.take(reading, uptime(), kLongestGap);
      disk->health.judge(std::nullopt);
      if (has_stalled(disk->health)) stalled.push_back(disk->member.id);
      const Traffic& traffic = disk->health.traffic();
      return !reading.own || reading.missing || reading.own->in_flight == 0 || traffic.reads + traffic.others > 0 ||
             has_stalled(disk->health);
    });
    if (silent.empty()) return stalled;
    sleep_for(pause);
  }
}

}  // namespace tierd
