#include "cli/status_format.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/bars.hpp"
#include "cli/terminal.hpp"
#include "policies/advice/claims_advice.hpp"
#include "policies/core/escaping.hpp"

namespace tierd {
namespace {

using DeviceList = std::vector<DeviceStatus>;

std::string short_size(std::optional<Bytes> size) {
  if (!size || *size == 0) return size ? "0" : "-";
  const std::string full = size_text(*size);
  const size_t space = full.find(' ');
  return full.substr(0, space) + full[space + 1];
}

std::string short_path(std::string path) {
  constexpr size_t kWidth = 12;
  if (path.empty()) return "-";
  if (path.size() > kWidth) path = path.substr(path.rfind('/') + 1);
  return path.size() > kWidth ? path.substr(0, kWidth - 1) + "~" : path;
}

std::string field(const char* title, const std::string& value) {
  return wrapped(value, fmt::format("  {:<11}", title), 13);
}

bool has_misplaced_files(const PoolStatus& pool) {
  return pool.placement.misplaced_files.value_or(0) > 0 || (pool.claims && pool.claims->fast_left > 0) ||
         std::ranges::count(pool.advice, kSkippedFilesAdvice, &Advice::code) > 0;
}

std::string verdict(const Status& status, const std::vector<Problem>& problems) {
  if (status.filesystems.empty() && problems.empty()) return "No btrfs filesystem is mounted.\n";
  std::string lines = !all_is_well(problems) ? "Attention needed.\n"
                      : std::ranges::any_of(status.filesystems, has_misplaced_files)
                          ? "Nothing has failed, but some files are not on the disks meant for them.\n"
                      : has_unseen_placement(status) ? "Nothing is wrong as far as can be seen.\n"
                                                     : "All is well.\n";
  for (const Problem& problem : problems) {
    lines += wrapped(problem.message + (problem.message.ends_with('.') ? "" : "."),
                     problem.level == Level::notice ? "  - " : "  ! ", 4);
    if (!problem.remedy.empty()) lines += wrapped(problem.remedy, "    Next: ", 10);
  }
  return lines;
}

std::string device_table(const DeviceList& devices) {
  std::vector<std::vector<std::string>> rows{
      {"ID", "DEVICE", "CLASS", "ROLE", "METADATA", "DATA", "UNALLOCATED", "HEALTH"}};
  for (const DeviceStatus& device : devices) {
    rows.push_back({std::to_string(device.id), short_path(device.path), name(device.device_class), name(device.role),
                    short_size(device.metadata), short_size(device.data), short_size(device.unallocated),
                    name(device.health)});
  }
  return "  Space that is allocated to chunks, which need not be full:\n" + table(rows, "rlllrrrl");
}

std::string ssd_table(const DeviceList& devices) {
  std::vector<std::vector<std::string>> rows{
      {"ID", "METADATA", "FOR ITS GROWTH", "FAST", "SMALL", "HOT", "WRITES", "OTHER DATA", "SPARE"}};
  for (const DeviceStatus& device : devices) {
    if (const auto& space = device.ssd_space) {
      rows.push_back({std::to_string(device.id)});
      for (const Bytes size : {space->metadata, space->metadata_reserved, space->fast_data, space->small_data,
                               space->hot_data, space->write_room, space->other_data, space->free})
        rows.back().push_back(short_size(size));
    }
  }
  return rows.size() > 1 ? "\n  What the SSDs' space is allocated to:\n" + table(rows, "rrrrrrrrr") : "";
}

std::string claims_text(const ClaimsStatus& claims) {
  std::string text = size_text(claims.metadata_reserved) + " is kept unallocated for metadata to grow into";
  if (claims.budget) text += "; data may use " + size_text(*claims.budget);
  if (claims.small_data)
    text += "; small data uses " + size_text(claims.small_on_ssds.value_or(0)) + " there, of " +
            size_text(*claims.small_data) + " in all";
  if (claims.fast_on_ssds > 0) text += "; chosen files use " + size_text(claims.fast_on_ssds);
  if (claims.hot) text += "; hot files use " + size_text(claims.hot_on_ssds);
  return text;
}

std::string reads_table(const DeviceList& devices) {
  const auto latency = [](std::optional<double> ms) { return ms ? latency_text(*ms / 1000) : "-"; };
  std::vector<std::vector<std::string>> rows{{"ID", "DEVICE", "HEALTH", "LATENCY", "USUAL", "READS/S", "SHARE"}};
  for (const DeviceStatus& device : devices) {
    rows.push_back({std::to_string(device.id), short_path(device.path), name(device.health),
                    latency(device.read_latency_ms), latency(device.baseline_latency_ms),
                    device.reads_per_second ? decimal(*device.reads_per_second, 0) : "-",
                    device.read_share ? percent_text(*device.read_share) : "-"});
  }
  return table(rows, "rllrrrr");
}

std::string kernel_stats_table(const DeviceList& devices) {
  std::vector<std::vector<std::string>> rows{{"ID", "KERNEL'S AVERAGE", "RECENT", "SCORE", "VETOED", "OVERFLOW"}};
  for (const DeviceStatus& device : devices) {
    if (!device.read_stats) continue;
    auto stats = *device.read_stats;
    const auto count = [&](const char* key) { return stats[key] ? std::to_string(*stats[key]) : "-"; };
    const auto latency = [&](const char* key) {
      return stats[key] ? latency_text(static_cast<double>(*stats[key]) / 1e9) : "-";
    };
    rows.push_back({std::to_string(device.id), latency("avg"), latency("health_avg"), count("score"), count("vetoed"),
                    count("overflow")});
  }
  return rows.size() > 1 ? "\n" + table(rows, "rrrrrr") : "";
}

std::string reads_field(const PoolStatus& pool) {
  return field("Reads", pool.read_policy.current + ": " + pool.read_policy.reason);
}

bool has_unclear_class(const DeviceList& devices) {
  return std::ranges::any_of(devices, [](const DeviceStatus& device) {
    return device.device_class == DeviceClass::unknown && device.health != Health::missing &&
           device.role_source == RoleSource::detected;
  });
}

std::string evidence(const DeviceList& devices) {
  const std::string lines = join(devices, "; ", [](const DeviceStatus& device) {
    return std::to_string(device.id) + ": " + device.class_evidence;
  });
  return field("Classes", lines + (has_unclear_class(devices)
                                       ? ". Where it is unknown, set `class: ssd` or `class: hdd` in the config."
                                       : ""));
}

std::string heading(const PoolStatus& pool) {
  return "\n" + wrapped(pool.mount + (pool.label.empty() ? "" : " (" + pool.label + ")"), "", 2);
}

std::string progress_fields(const PoolStatus& pool) {
  const PlacementStatus& placement = pool.placement;
  const bool has_tip = placement.state == PlacementState::converged && !placement.remedy.empty();
  std::string lines = field("Placement", state_text(placement.state, placement.is_full) + ": " + placement.reason +
                                             (has_tip ? ". " + placement.remedy : ""));
  if (placement.progress)
    lines += field("Progress", placement.progress->text(is_under_way(placement.state, placement.waiting_for)));
  if (const std::string times = pool.latency.text(); !times.empty())
    lines += field(pool.latency.gained.empty() ? "Latency" : "Gain", times);
  if (!pool.claims || !pool.claims->writes) return lines;
  const ClaimsStatus& claims = *pool.claims;
  std::string writes = size_text(claims.write_room_ready) + " of room is ready";
  if (claims.landed_share)
    writes += "; " + percent_text(*claims.landed_share) + " of the last day's new data landed on the SSDs";
  if (claims.to_drain > 0) writes += "; data that uses " + size_text(claims.to_drain) + " waits to drain";
  return lines + field("Writes", writes);
}

std::string daemon_field(const PoolStatus& pool, const DaemonStatus& daemon) {
  return field("Daemon", std::string(!daemon.running  ? "not running"
                                     : daemon.dry_run ? "in a dry run"
                                                      : "running") +
                             (pool.managed ? "; the config lists this pool" : "; the config does not list this pool"));
}

std::string device_line(const DeviceStatus& device) {
  std::string line =
      fmt::format("  {:>2} {:<12} {:<8}", device.id, printable(short_path(device.path)), name(device.device_class));
  if (device.size)
    line += fmt::format("{:>6} of {:>6} allocated", short_size(*device.size - device.unallocated.value_or(0)),
                        short_size(device.size));
  if (device.health != Health::unknown) line += ", " + name(device.health);
  if (device.wear) line += ", " + percent_text(*device.wear) + " worn";
  return line + "\n" + (device.ssd_space ? "     " + space_bar(*device.ssd_space) + "\n" : "");
}

std::string format_at_a_glance(const PoolStatus& pool, const DaemonStatus& daemon) {
  std::string lines = heading(pool) + progress_fields(pool);
  if (!daemon.running || daemon.dry_run || !pool.managed) lines += daemon_field(pool, daemon);
  if (pool.read_policy.mode == ReadMode::pinned || pool.read_policy.switches.value_or(0) > 0)
    lines += reads_field(pool);
  if (pool.claims && pool.ssd_read_share)
    lines += "  Last day   " + share_bar(*pool.ssd_read_share) + " " + percent_text(*pool.ssd_read_share) +
             " of disk reads came from SSDs\n";
  if (pool.free) lines += field("Free", size_text(*pool.free) + " for files");
  if (pool.devices.empty()) return lines;
  if (has_unclear_class(pool.devices)) lines += evidence(pool.devices);
  lines += "\n" + join(pool.devices, "", device_line);
  std::vector<SsdSpace> spaces;
  for (const DeviceStatus& device : pool.devices) {
    if (device.ssd_space) spaces.push_back(*device.ssd_space);
  }
  return lines + (spaces.empty() ? "" : wrapped("allocated to: " + space_legend(spaces), "     ", 5));
}

std::string format_pool(const PoolStatus& pool, const DaemonStatus& daemon) {
  std::string lines = heading(pool);
  lines += field("UUID", pool.uuid);
  if (pool.profiles.data && pool.profiles.metadata) {
    lines += field("Layout", fmt::format("data {}, metadata {}; {} free", name(*pool.profiles.data),
                                         name(*pool.profiles.metadata), size_text(pool.free.value_or(0))));
  }
  if (pool.room && pool.room->strict_roles)
    lines += field("Usable", "the roles leave " + size_text(pool.room->free_for_data) + " for data, and " +
                                 size_text(pool.room->free_for_metadata) + " for metadata");
  lines += field("Kernel",
                 pool.kernel.release + (pool.kernel.hints ? ", with allocator hints" : ", without allocator hints"));
  lines += progress_fields(pool);
  if (pool.claims && pool.ssd_read_share)
    lines += field("Last day",
                   "the SSDs served " + percent_text(*pool.ssd_read_share) + " of the reads that reached a disk");
  if (pool.claims) lines += field("SSD space", claims_text(*pool.claims));
  lines += reads_field(pool);
  lines += daemon_field(pool, daemon);
  if (pool.devices.empty()) return lines;
  const bool sampled =
      std::ranges::any_of(pool.devices, [](const DeviceStatus& device) { return device.read_latency_ms.has_value(); });
  return lines + evidence(pool.devices) + "\n" + device_table(pool.devices) + ssd_table(pool.devices) +
         (sampled ? "\n" + reads_table(pool.devices) : "") + kernel_stats_table(pool.devices);
}

}  // namespace

std::string format_status(const Status& status, const std::vector<Problem>& problems, bool verbose) {
  std::string lines = verdict(status, problems);
  for (const PoolStatus& pool : status.filesystems)
    lines += (verbose ? format_pool : format_at_a_glance)(pool, status.daemon);
  return lines;
}

std::string format_live_status(const Status& status, const std::vector<Problem>& problems) {
  std::string lines = verdict(status, problems);
  for (const PoolStatus& pool : status.filesystems)
    lines += "\n" + wrapped(pool.mount, "", 2) + reads_field(pool) + "\n" + reads_table(pool.devices);
  return lines;
}

}  // namespace tierd
