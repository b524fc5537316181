#include <fmt/format.h>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"

namespace tierd {
namespace {

Seconds parse_since(const std::string& text) {
  if (text.empty()) return 0;
  for (const char* format : {"%F", "%F %R", "%F %T", "%FT%R", "%FT%T"}) {
    tm local{.tm_isdst = -1};
    const char* rest = strptime(text.c_str(), format, &local);
    if (rest != nullptr && *rest == '\0') return static_cast<Seconds>(mktime(&local));
  }
  try {
    return wall_time() - parse_duration(text.ends_with(" ago") ? text.substr(0, text.size() - 4) : text);
  } catch (const UsageError&) {
    throw UsageError("--since: '" + text + "' is neither a time ago such as 2h nor a date such as '2026-01-31 18:00'");
  }
}

// A filesystem that is not mounted can still be named by its UUID.
std::optional<std::string> uuid_of(const Invocation& invocation) {
  if (invocation.filesystem.empty()) return std::nullopt;
  if (auto uuid = uuid_in(invocation.filesystem); uuid && uuid->size() == 36) return uuid;
  return named_or_mounted(invocation, {}).mounted.front().filesystem.uuid;
}

std::string format_entry(const HistoryEntry& entry, const std::string& where) {
  const Event& event = entry.event;
  std::string lines =
      printable(fmt::format("{}  {}  {} ({})", local_time_text(entry.time), where, event.kind, event.reason)) + "\n";
  lines += wrapped(event.message, event.severity == Severity::warning ? "  ! " : "    ", 4);
  const auto figure = [](const auto& pair) {
    return pair.first + "=" +
           decimal(pair.second, pair.second == static_cast<double>(static_cast<int64_t>(pair.second)) ? 0 : 2);
  };
  return event.numbers.empty() ? lines : lines + wrapped(join(event.numbers, " ", figure), "    ", 4);
}

}  // namespace

int history_command(const Invocation& invocation) {
  auto entries = Store(invocation.paths.state_dir).history(uuid_of(invocation), parse_since(invocation.since));
  std::set<std::string> recorded;
  std::erase_if(entries, [&](const HistoryEntry& entry) {
    recorded.insert(entry.event.kind);
    return !invocation.kinds.empty() && std::ranges::count(invocation.kinds, entry.event.kind) == 0;
  });
  entries.erase(entries.begin(), entries.end() - static_cast<ptrdiff_t>(std::min(
                                                     entries.size(), invocation.limit.value_or(entries.size()))));
  std::map<std::string, std::string> mounts;
  for (const Filesystem& filesystem : mounted_filesystems()) mounts[filesystem.uuid] = filesystem.path();
  Json list = Json::array();
  for (const HistoryEntry& entry : entries) {
    if (invocation.json) {
      list.push_back({{"time", entry.time}, {"uuid", entry.filesystem}});
      list.back().update(event_json(entry.event));
    } else {
      print(format_entry(entry, mounts.contains(entry.filesystem) ? mounts[entry.filesystem] : entry.filesystem));
    }
  }
  if (invocation.json) print(json_text({{"schema", kJsonSchema}, {"events", list}}, 2) + "\n");
  if (!invocation.json && entries.empty())
    say(recorded.empty() ? "Nothing is recorded." : "Nothing of that kind is recorded, only " + join(recorded) + ".");
  return kDone;
}

}  // namespace tierd
