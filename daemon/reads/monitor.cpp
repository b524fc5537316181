#include "reads/monitor.hpp"

#include <cmath>

#include "base/clock.hpp"

namespace tierd {
namespace {

// A USB stick is flash, but nothing like an SSD.
DeviceClass class_to_judge_by(const Classification& what) {
  return what.temporary ? DeviceClass::unknown : what.device_class;
}

double rounded(double value) { return std::round(value * 1000) / 1000; }

}  // namespace

void Monitor::follow(const Survey& survey) {
  const auto is_gone = [&](const auto& entry) {
    return std::ranges::count(survey.members, entry.first, &Member::id) == 0;
  };
  std::erase_if(sources_, is_gone);
  std::erase_if(health_, is_gone);
  for (const Member& member : survey.members) {
    const BlockDevice block = member.block.value_or(BlockDevice{});
    const DeviceClass device_class = class_to_judge_by(member.choice.classification);
    // `btrfs replace` keeps the UUID, and a reformat keeps the hardware.
    const std::string key = member.uuid + "/" + block.hardware_id;
    const std::string identity = key + block.name + name(device_class);
    const Baseline baseline = survey.memory.baselines.contains(key) ? survey.memory.baselines.at(key) : Baseline{};
    if (const auto known = sources_.find(member.id);
        known != sources_.end() && (known->second.identity == identity || member.missing)) {
      // It keeps its description, which tells the owner which disk has gone.
      if (member.missing || health_.at(member.id).health() == Health::missing)
        known->second.stats = DiskStats(survey.uuid(), member);
      if (stored_unknown_ && baseline != Baseline{}) health_.at(member.id).recall(known->second.saved = baseline);
      continue;
    }
    sources_.insert_or_assign(
        member.id, Source{identity, describe_disk(member.id, member.path, block.model, block.serial), key, baseline,
                          DiskStats(survey.uuid(), member)});
    health_.insert_or_assign(member.id, HealthWatch(device_class, baseline));
  }
  stored_unknown_ = !survey.memory_is_known();
}

std::vector<Event> Monitor::sample(Seconds interval) {
  const Seconds now = uptime();
  for (auto& [id, source] : sources_) health_.at(id).take(source.stats.read(), now, std::max(5.0, 3 * interval));
  auto events = judge_all(health_);
  for (Event& event : events) event.message = sources_.at(event.devid.value_or(0)).description + " is " + event.message;
  load_.observe(health_, now);
  return events;
}

bool Monitor::needs_close_watch() const {
  return std::ranges::any_of(health_, [](const auto& entry) { return entry.second.needs_close_watch(); });
}

std::map<std::string, Baseline> Monitor::take_baselines() {
  if (stored_unknown_) return {};
  std::map<std::string, Baseline> changed;
  for (auto& [id, source] : sources_) {
    const Baseline& baseline = health_.at(id).baseline();
    if (std::exchange(source.saved, baseline) != baseline) changed[source.baseline_key] = baseline;
  }
  return changed;
}

void Monitor::annotate(PoolStatus& status) const {
  const auto disks = load_.model_disks(health_);
  double total = 0;
  for (const ModelDisk& disk : disks) total += disk.reads;
  const auto milliseconds = [](std::optional<Seconds> time) {
    return time ? std::optional(rounded(*time * 1000)) : std::nullopt;
  };
  for (DeviceStatus& device : status.devices) {
    const auto found = health_.find(device.id);
    if (found == health_.end()) continue;
    const HealthWatch& watch = found->second;
    device.health = watch.health();
    device.health_reason = watch.reason();
    device.read_latency_ms = milliseconds(watch.latency());
    device.baseline_latency_ms = milliseconds(watch.baseline().most_at(1));
    const auto disk = std::ranges::find(disks, found->first, &ModelDisk::id);
    if (disk == disks.end() || watch.traffic().elapsed == 0) continue;
    device.reads_per_second = rounded(disk->reads);
    device.read_share = load_.in_use() && total > 0 ? std::optional(rounded(disk->reads / total)) : std::nullopt;
  }
}

}  // namespace tierd
