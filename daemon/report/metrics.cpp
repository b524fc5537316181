#include "report/metrics.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "base/text.hpp"
#include "policies/kernels/features.hpp"

namespace tierd {
namespace {

std::string label(const char* key, const std::string& value) {
  std::string text = std::string(key) + "=\"";
  for (const char letter : printable(value)) text.append(letter == '"' || letter == '\\' ? "\\" : "").append(1, letter);
  return text + "\"";
}

class Exposition {
 public:
  // An unknown value gives no sample.
  template <class Number>
  void add(const std::string& metric, const char* help, const std::string& labels, std::optional<Number> value) {
    if (value) add(metric, help, labels, *value);
  }

  template <class Number>
  void add(const std::string& metric, const char* help, const std::string& labels, Number value) {
    std::string& family = families_[metric];
    if (family.empty())
      family = fmt::format("# HELP tierd_{0} {1}\n# TYPE tierd_{0} {2}\n", metric, help,
                           metric.ends_with("_total") ? "counter" : "gauge");
    family +=
        fmt::format("tierd_{}{} {}\n", metric, labels.empty() ? "" : "{" + labels + "}", static_cast<double>(value));
  }

  template <class Enum>
  void add_states(const std::string& metric, const char* help, const std::string& labels, Enum current) {
    for (const char* state : names_of(Enum{}))
      add(metric, help, labels + "," + label("state", state), name(current) == state);
  }

  std::string text() const {
    return join(families_, "", [](const auto& family) { return family.second; });
  }

 private:
  std::map<std::string, std::string> families_;
};

void add_device(Exposition& out, const std::string& pool, const DeviceStatus& device,
                const std::vector<Fence>& fences) {
  const std::string id = pool + "," + label("devid", std::to_string(device.id));
  out.add("device_info", "What a device is.",
          join(std::array{id, label("path", device.path), label("class", name(device.device_class)),
                          label("role", name(device.role))},
               ","),
          1);
  out.add_states("device_health", "1 for the device's health.", id, device.health);
  if (device.read_latency_ms)
    out.add("device_read_latency_seconds", "Mean time of recent reads.", id, *device.read_latency_ms * 0.001);
  out.add("device_size_bytes", "The size that btrfs uses of the device.", id, device.size);
  out.add("device_unallocated_bytes", "Space that is in no chunk.", id, device.unallocated);
  for (const auto& [kind, bytes] : {std::pair("data", device.data), {"metadata", device.metadata}})
    out.add("device_allocated_bytes", "Space in chunks, which need not be full.", id + "," + label("kind", kind),
            bytes);
  out.add("device_wear_ratio", "The share of its life that an SSD has used, by SMART.", id, device.wear);
  if (const auto& space = device.ssd_space) {
    for (const auto& [claim, bytes] : {std::pair("metadata", space->metadata),
                                       {"metadata-room", space->metadata_reserved},
                                       {"small-data", space->small_data},
                                       {"fast-data", space->fast_data},
                                       {"hot-data", space->hot_data},
                                       {"write-room", space->write_room},
                                       {"other-data", space->other_data},
                                       {"free", space->free}})
      out.add("ssd_space_bytes", "An SSD's space by claim.", id + "," + label("claim", claim), bytes);
  }
  const auto fence = std::ranges::find(fences, device.id, &Fence::devid);
  out.add("device_fenced_bytes", "How far tierd has the device shrunk.", id,
          fence == fences.end() ? 0 : fence->from - fence->to);
}

void add_pool(Exposition& out, const PoolStatus& pool) {
  const std::string id = label("uuid", pool.uuid);
  const auto with = [&](const char* key, const std::string& value) { return id + "," + label(key, value); };
  const PlacementStatus& placement = pool.placement;
  out.add("filesystem_info", "Where a filesystem is.", with("mount", pool.mount) + "," + label("label", pool.label), 1);
  out.add("managed", "1 if the config lists it.", id, pool.managed);
  const auto add_feature = [&](const char* feature, bool offered) {
    out.add("kernel_feature", "1 if the kernel offers it.", with("feature", feature), offered);
  };
  add_feature(kHintsFeature, pool.kernel.hints);
  for (const char* mode : kReadFeatures) add_feature(mode, std::ranges::count(pool.kernel.read_policies, mode) > 0);
  out.add("read_policy_info", "The read policy in force.", with("policy", pool.read_policy.current), 1);
  out.add("read_policy_switches_total", "Read policy switches since the mount or the daemon's start.", id,
          pool.read_policy.switches);
  out.add_states("placement_state", "1 for the state of the placement.", id, placement.state);
  out.add("placement_state_age_seconds", "Time in that state.", id, placement.state_age);
  for (const auto& [kind, bytes] :
       {std::pair("metadata", placement.misplaced_metadata), {"data", placement.misplaced_data}})
    out.add("misplaced_bytes", "Length of the chunks on the wrong devices.", with("kind", kind), bytes);
  out.add("misplaced_file_bytes", "File data that is still to be promoted or demoted.", id, placement.misplaced_files);
  if (placement.progress && is_under_way(placement.state, placement.waiting_for))
    out.add("migration_seconds_left", "Estimated time until the moves are done.", id, placement.progress->time_left);
  if (pool.room) out.add("ssd_headroom_bytes", "More metadata that fits on the SSDs.", id, pool.room->ssd_headroom);
  if (const auto& claims = pool.claims) {
    out.add("metadata_room_bytes", "SSD space kept for metadata to grow into.", id, claims->metadata_reserved);
    out.add("data_budget_bytes", "The most SSD space for file data.", id, claims->budget);
    out.add("small_data_bytes", "Data in small extents.", id, claims->small_data);
    out.add("small_data_on_ssds_bytes", "Small data that is on the SSDs.", id, claims->small_on_ssds);
    out.add("small_data_left_bytes", "Small data that cannot move to the SSDs.", id, claims->small_left);
    out.add("fast_data_on_ssds_bytes", "Data of chosen files that was promoted.", id, claims->fast_on_ssds);
    out.add("fast_data_left_bytes", "Data of chosen files that cannot be promoted.", id, claims->fast_left);
    out.add("hot_data_on_ssds_bytes", "Data of hot files that was promoted.", id, claims->hot_on_ssds);
    out.add("hot_data_left_bytes", "Data of hot files that only moves with its chunks, and has not.", id,
            claims->hot_left);
    out.add("promoted_today_bytes", "Promoted or landed within the day that daily_writes limits.", id,
            claims->promoted_today);
    out.add("write_room_bytes", "Room that is to be ready for new data of each size.", id, claims->write_room);
    out.add("write_room_ready_bytes", "Room that is ready for new data of any size.", id, claims->write_room_ready);
    out.add("to_drain_bytes", "Data that waits to leave the SSDs.", id, claims->to_drain);
    out.add("hdd_gaps_held_bytes", "Free space on the HDDs that is held so that new data passes it by.", id,
            claims->gaps_held);
    out.add("landed_ratio", "The share of the last day's new data that landed on the SSDs.", id, claims->landed_share);
  }
  out.add("ssd_read_ratio", "The share of the last day's reads that the SSDs served.", id, pool.ssd_read_share);
  for (const auto& [when, measured] : {std::pair("before", pool.latency.before), {"now", pool.latency.now}}) {
    const Latencies times = measured.value_or(Latencies{});
    for (const auto& [kind, time] : {std::pair("metadata", times.metadata_ms),
                                     {"small-files", times.small_files_ms},
                                     {"large-files", times.large_files_ms}}) {
      if (time)
        out.add("cold_read_seconds", "A cold read, as last measured.", with("kind", kind) + "," + label("when", when),
                *time / 1000);
    }
  }
  out.add("moved_bytes_total", "Bytes moved since the mount or the daemon's start.", id, pool.moved);
  out.add("blockers", "Number of reasons why nothing may move.", id, placement.blockers.size());
  std::set<std::string> codes;
  for (const Blocker& blocker : placement.blockers) codes.insert(name(blocker.code));
  for (const std::string& code : codes)
    out.add("blocker_info", "A reason why nothing may move.", with("code", code), 1);
  out.add("paused", "1 while moves are paused.", id, pool.paused);
  out.add("fences", "Number of devices that tierd has shrunk.", id, pool.fences.size());
  out.add("fence_trapped", "1 while a fence outlasts its step.", id, !pool.fence_alarm.empty());
  out.add("degraded", "1 while a member is missing, stalled or counting new errors.", id, pool.degraded);
  out.add("interrupted_move", "1 if a move could not be undone.", id, pool.interrupted_move);
  for (const DeviceStatus& device : pool.devices) add_device(out, id, device, pool.fences);
}

}  // namespace

std::string metrics_text(const Status& status, Seconds sampled_at) {
  Exposition out;
  out.add("last_sample_timestamp_seconds", "When the daemon last sampled the disks.", "", sampled_at);
  out.add("absent_filesystems", "Number of listed filesystems that are not mounted.", "", status.absent.size());
  for (const PoolStatus& pool : status.filesystems) add_pool(out, pool);
  return out.text();
}

}  // namespace tierd
