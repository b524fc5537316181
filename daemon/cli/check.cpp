#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "service/status.hpp"

namespace tierd {
namespace {

enum NagiosCode { kOk = 0, kWarning = 1, kCritical = 2 };

// A mount's name is made safe for every parser of these.
std::string perfdata(const Status& status) {
  std::vector<std::string> figures;
  for (const PoolStatus& pool : status.filesystems) {
    std::string mount = pool.mount;
    std::ranges::replace_if(
        mount,
        [](unsigned char letter) {
          return std::isalnum(letter) == 0 && letter != '/' && letter != '-' && letter != '.';
        },
        '_');
    const auto add = [&](const std::string& what, const std::string& value) {
      figures.push_back(fmt::format("'{}:{}'={}", mount, what, value));
    };
    for (const auto& [what, bytes] : {std::pair("free", pool.free),
                                      {"misplaced_metadata", pool.placement.misplaced_metadata},
                                      {"misplaced_data", pool.placement.misplaced_data},
                                      {"misplaced_files", pool.placement.misplaced_files},
                                      {"ssd_headroom", pool.room ? pool.room->ssd_headroom : std::nullopt}}) {
      if (bytes) add(what, std::to_string(*bytes) + "B;;;0");
    }
    if (pool.ssd_read_share) add("ssd_reads", decimal(100 * *pool.ssd_read_share, 1) + "%;;;0;100");
    for (const DeviceStatus& device : pool.devices) {
      if (device.read_latency_ms)
        add("latency_devid" + std::to_string(device.id), decimal(*device.read_latency_ms, 3) + "ms;;;0");
    }
  }
  return figures.empty() ? "" : " | " + join(figures, " ");
}

int tell(const char* word, std::string text, int code, const std::string& figures = "") {
  std::ranges::replace(text, '|', '/');  // Nagios takes what follows it for figures
  say(word + (": " + text) + figures);
  return code;
}

}  // namespace

int check_command(const Invocation& invocation) try {
  const Status status = gather_status(invocation.paths, invocation.filesystem);
  Level worst = Level::notice;
  std::vector<std::string> messages;
  for (const Problem& problem : problems_in(status)) {
    worst = std::min(worst, problem.level_for_monitors);
    if (problem.level_for_monitors != Level::notice) messages.push_back(problem.message + " [" + problem.code + "]");
  }
  if (worst == Level::critical) return tell("CRITICAL", join(messages, "; "), kCritical, perfdata(status));
  if (worst == Level::warning) return tell("WARNING", join(messages, "; "), kWarning, perfdata(status));
  if (has_unseen_placement(status)) {
    return tell("UNKNOWN", "the placement cannot be seen; run it as root, or start the daemon", kNagiosUnknown);
  }
  return tell("OK", counted(status.filesystems.size(), "filesystem") + ", nothing needs attention", kOk,
              perfdata(status));
} catch (const std::exception& error) {
  return tell("UNKNOWN", error.what(), kNagiosUnknown);
}

}  // namespace tierd
