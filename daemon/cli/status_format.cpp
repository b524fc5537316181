#include "cli/status_format.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/terminal.hpp"
#include "policies/names.hpp"
#include "policies/reads/health.hpp"
#include "policies/units.hpp"
#include "service/problems.hpp"

namespace tierd {
namespace {

std::string text(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.is_null() ? "-" : value.dump();
}

std::string short_size(const Json& size) {
  if (size.is_null() || size == 0) return text(size);
  const std::string full = size_text(size);
  const size_t space = full.find(' ');
  return full.substr(0, space) + full[space + 1];
}

std::string short_path(const Json& path) {
  constexpr size_t kWidth = 14;
  std::string shown = text(path);
  if (shown.size() > kWidth) shown = shown.substr(shown.rfind('/') + 1);
  return shown.size() > kWidth ? shown.substr(0, kWidth - 1) + "~" : shown;
}

std::string field(const char* title, const std::string& value) {
  return wrapped(value, fmt::format("  {:<11}", title), 13);
}

std::string verdict(const Json& status) {
  if (status["filesystems"].empty() && status["problems"].empty()) return "No btrfs filesystem is mounted.\n";
  std::string lines = !status["ok"]                  ? "Attention needed.\n"
                      : has_unseen_placement(status) ? "Nothing is wrong as far as can be seen.\n"
                                                     : "All is well.\n";
  for (const Json& problem : status["problems"]) {
    const std::string message = problem["message"];
    lines += wrapped(message + (message.ends_with('.') ? "" : "."), problem["level"] == "notice" ? "  - " : "  ! ", 4);
    if (!problem["remedy"].is_null()) lines += wrapped(text(problem["remedy"]), "    Next: ", 10);
  }
  return lines;
}

std::string device_table(const Json& devices) {
  std::vector<std::vector<std::string>> rows{{"ID", "DEVICE", "CLASS", "ROLE", "META", "DATA", "FREE", "HEALTH"}};
  for (const Json& device : devices) {
    rows.push_back({text(device["devid"]), short_path(device["path"]), text(device["class"]), text(device["role"]),
                    short_size(device["metadata_bytes"]), short_size(device["data_bytes"]),
                    short_size(device["unallocated_bytes"]), text(device["health"])});
  }
  return table(rows, "rlllrrrl");
}

std::string reads_table(const Json& devices) {
  const auto latency = [](const Json& ms) { return ms.is_null() ? "-" : latency_text(ms.get<double>() / 1000); };
  std::vector<std::vector<std::string>> rows{{"ID", "DEVICE", "HEALTH", "LATENCY", "USUAL", "READS/S", "SHARE"}};
  for (const Json& device : devices) {
    rows.push_back({text(device["devid"]), short_path(device["path"]), text(device["health"]),
                    latency(device["read_latency_ms"]), latency(device["baseline_latency_ms"]),
                    device["reads_per_second"].is_null() ? "-" : decimal(device["reads_per_second"], 0),
                    device["read_share"].is_null() ? "-" : percent_text(device["read_share"])});
  }
  return table(rows, "rllrrrr");
}

std::string kernel_stats_table(const Json& devices) {
  std::vector<std::vector<std::string>> rows{{"ID", "KERNEL'S AVERAGE", "RECENT", "SCORE", "VETOED", "OVERFLOW"}};
  for (const Json& device : devices) {
    const Json& stats = device["read_stats"];
    if (stats.is_null()) continue;
    const auto figure = [&](const char* key) { return stats.value(key, Json()); };
    const auto latency = [&](const char* key) {
      return figure(key).is_null() ? "-" : latency_text(figure(key).get<double>() / 1e9);
    };
    rows.push_back({text(device["devid"]), latency("avg"), latency("health_avg"), text(figure("score")),
                    text(figure("vetoed")), text(figure("overflow"))});
  }
  return rows.size() > 1 ? "\n" + table(rows, "rrrrrr") : "";
}

std::string reads_field(const Json& pool) {
  return field("Reads", text(pool["read_policy"]["current"]) + ": " + text(pool["read_policy"]["reason"]));
}

std::string evidence(const Json& devices) {
  bool unclear = false;
  const std::string lines = join(devices, "; ", [&](const Json& device) {
    unclear |= device["class"] == "unknown" && device["health"] != "missing" && device["role_source"] == "detected";
    return text(device["devid"]) + ": " + text(device["class_evidence"]);
  });
  return field("Classes",
               lines + (unclear ? ". Where it is unknown, set `class: ssd` or `class: hdd` in the config." : ""));
}

std::string format_pool(const Json& pool, const Json& daemon) {
  const std::string label = pool["label"];
  std::string lines = "\n" + wrapped(text(pool["mount"]) + (label.empty() ? "" : " (" + label + ")"), "", 2);
  lines += field("UUID", text(pool["uuid"]));
  if (!pool["profiles"]["data"].is_null()) {
    lines += field("Layout", fmt::format("data {}, metadata {}; {} free", text(pool["profiles"]["data"]),
                                         text(pool["profiles"]["metadata"]), size_text(pool["free_bytes"])));
  }
  if (const Json& room = pool["room"]; !room.is_null() && room["strict_roles"]) {
    lines += field("True free", size_text(room["free_for_data_bytes"]) + " for data, " +
                                    size_text(room["free_for_metadata_bytes"]) + " for metadata");
  }
  lines +=
      field("Kernel", text(pool["kernel"]["release"]) + (pool["kernel"]["hints"] ? ", with hints" : ", without hints"));
  lines += field("Placement", text(pool["placement"]["state"]) + ": " + text(pool["placement"]["reason"]));
  lines += reads_field(pool);
  lines +=
      field("Daemon", std::string(!daemon["running"]  ? "not running"
                                  : daemon["dry_run"] ? "in a dry run"
                                                      : "running") +
                          (pool["managed"] ? "; the config lists this pool" : "; the config does not list this pool"));
  if (pool["devices"].empty()) return lines;
  const Json& devices = pool["devices"];
  const bool sampled =
      std::any_of(devices.begin(), devices.end(), [](const Json& d) { return !d["read_latency_ms"].is_null(); });
  return lines + evidence(devices) + "\n" + device_table(devices) + (sampled ? "\n" + reads_table(devices) : "") +
         kernel_stats_table(devices);
}

}  // namespace

std::string write_status(const Json& status, bool as_json) {
  if (as_json) return json_text(status, 2) + "\n";
  std::string lines = verdict(status);
  for (const Json& pool : status["filesystems"]) lines += format_pool(pool, status["daemon"]);
  return lines;
}

std::string format_live_status(const Json& status) {
  std::string lines = verdict(status);
  for (const Json& pool : status["filesystems"]) {
    lines += "\n" + wrapped(text(pool["mount"]), "", 2) + reads_field(pool) + "\n" + reads_table(pool["devices"]);
  }
  return lines;
}

}  // namespace tierd
