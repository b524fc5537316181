#include "config/pool_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/quantities.hpp"
#include "config/keys.hpp"
#include "config/window.hpp"

namespace tierd {
namespace {

constexpr size_t kMostDevices = 1024;

std::string without_trailing_slashes(std::string path) {
  while (path.size() > 1 && path.back() == '/') path.pop_back();
  return path;
}

std::string parse_match(const std::string& text) {
  const std::string lowered = lower_case(text);
  if (text.starts_with('/')) return without_trailing_slashes(text);
  if (lowered.starts_with("label=") && text.size() > 6) return "LABEL=" + text.substr(6);
  if (!lowered.starts_with("uuid=")) throw UsageError("'" + text + "' is not an absolute path, UUID=... or LABEL=...");
  const std::string uuid = lowered.substr(5);
  if (uuid.size() != 36 || uuid.find_first_not_of("0123456789abcdef-") != std::string::npos) {
    throw UsageError("'" + uuid + "' is not a UUID; `btrfs filesystem show` lists them");
  }
  return "UUID=" + uuid;
}

DeviceRule read_device_rule(const Node& node) {
  if (!node.is_map()) return {.role = node.choice<Role>()};
  static const std::vector<Key<DeviceRule>> keys{
      {"role", [](const Node& value, DeviceRule& rule) { rule.role = value.choice<Role>(); }},
      {"class", [](const Node& value, DeviceRule& rule) { rule.device_class = value.choice<DeviceClass>(); }}};
  DeviceRule rule;
  read_keys(node, keys, rule);
  return rule;
}

void read_devices(const Node& map, PoolConfig& pool) {
  std::set<std::string> seen;
  for (const Node& entry : map.entries()) {
    const DevId id = parse_number(entry.key()).value_or(0);
    if (id == 0 && !entry.key().starts_with('/'))
      entry.fail("a device is named by its devid, or by a path such as /dev/disk/by-id/...");
    const std::string key = id != 0 ? std::to_string(id) : without_trailing_slashes(entry.key());
    if (!seen.insert(key).second) entry.fail("this device is listed twice");
    if (pool.devices.size() >= kMostDevices) entry.fail("over 1024 devices are listed for one filesystem");
    std::erase_if(pool.devices, [&](const ListedDevice& inherited) { return inherited.key == key; });
    pool.devices.push_back({key, read_device_rule(entry)});
  }
}

std::string show_devices(const PoolConfig& pool) {
  return join(pool.devices, "", [](const ListedDevice& device) {
    std::vector<std::string> parts;
    if (device.rule.role) parts.push_back("role: " + name(*device.rule.role));
    if (device.rule.device_class) parts.push_back("class: " + name(*device.rule.device_class));
    return "\n" + yaml_scalar(device.key) + ": {" + join(parts) + "}";
  });
}

ReadSetting parse_read_setting(const std::string& text) {
  const std::string word = lower_case(text);
  if (word == "auto" || word == "off") return {.off = word == "off"};
  const ReadPolicy policy = parse_read_policy(word).value_or(ReadPolicy{.mode = ""});
  if (const auto flaw = flaw_of(policy))
    throw UsageError("'" + text + "' is not auto, off or a usable policy: " + *flaw);
  return {.fixed = policy};
}

std::string show_read_setting(const ReadSetting& setting) {
  if (setting.fixed) return setting.fixed->text();
  return setting.off ? "off" : "auto";
}

void read_acknowledged(const Node& node, PoolConfig& pool) {
  pool.acknowledged.clear();
  for (const Node& item : node.one_or_more()) {
    const std::string code = lower_case(item.text());
    if (std::ranges::count(kAcknowledgeable, code) == 0)
      item.fail_as_bad_choice({kAcknowledgeable.begin(), kAcknowledgeable.end()});
    pool.acknowledged.push_back(code);
  }
}

std::string show_share(double share) { return fmt::format("{:g}%", 100 * share); }

const std::vector<Key<MoverSettings>>& mover_keys() {
  static const std::vector<Key<MoverSettings>> keys{
      plain_key("start_delay", &MoverSettings::start_delay, parse_duration, exact_duration),
      plain_key("duty_cycle", &MoverSettings::duty_cycle, parse_percentage, show_share),
      plain_key("min_free", &MoverSettings::min_free, parse_size, exact_size),
      plain_key("max_defer", &MoverSettings::max_defer, parse_duration, exact_duration),
      {"windows",
       [](const Node& node, MoverSettings& mover) {
         mover.windows.clear();
         for (const Node& item : node.one_or_more()) mover.windows.push_back(item.read(parse_window));
       },
       [](const MoverSettings& mover) {
         return "[" + join(mover.windows, ", ", [](const Window& w) { return "'" + join(words(w.text), " ") + "'"; }) +
                "]";
       }},
      optional_key("daily_budget", &MoverSettings::daily_budget, parse_size, exact_size),
      optional_key("asleep_after", &MoverSettings::asleep_after, parse_duration, exact_duration),
      flag_key("on_battery", &MoverSettings::on_battery),
      flag_key("allow_quotas", &MoverSettings::allow_quotas),
  };
  return keys;
}

DataBudget parse_budget(const std::string& text) try {
  if (lower_case(text) == "auto") return {};
  if (!text.ends_with('%')) return {.bytes = parse_size(text)};
  if (parse_number(trimmed(text.substr(0, text.size() - 1))) == 0U) return {.bytes = 0};
  return {.share = parse_percentage(text)};
} catch (const UsageError&) {
  throw UsageError("'" + text + "' is not auto, a size such as 200G, or a share from 1% to 100%");
}

std::string show_budget(const DataBudget& budget) {
  if (budget.share) return show_share(*budget.share);
  return budget.bytes ? exact_size(*budget.bytes) : "auto";
}

std::string parse_listed_path(const std::string& text) {
  if (text.empty() || text.find('\0') != std::string::npos) throw UsageError("expected the path of a file or folder");
  if (lower_case(text) == "true" || lower_case(text) == "false")
    throw UsageError("expected a list of paths, as in [/srv/pool/vm], and not " + text);
  if (text.starts_with('~'))
    throw UsageError("'" + text + "' begins with ~, which is not expanded; write the whole path");
  if (text.find_first_of("*?") != std::string::npos)
    throw UsageError("'" + text + "' is a pattern, which is not expanded; list the folder, which covers all in it");
  return without_trailing_slashes(text);
}

Key<DataSettings> paths_key(const char* key, std::vector<std::string> DataSettings::*field) {
  return {key,
          [=](const Node& node, DataSettings& data) {
            (data.*field).clear();
            for (const Node& item : node.one_or_more()) (data.*field).push_back(item.read(parse_listed_path));
          },
          [=](const DataSettings& data) {
            return (data.*field).empty()
                       ? "[]"
                       : join(data.*field, "", [](const std::string& path) { return "\n- " + yaml_scalar(path); });
          }};
}

const std::vector<Key<DataSettings>>& data_keys() {
  static const std::vector<Key<DataSettings>> keys{
      plain_key("budget", &DataSettings::budget, parse_budget, show_budget),
      flag_key("small", &DataSettings::small),
      paths_key("fast", &DataSettings::fast),
      paths_key("slow", &DataSettings::slow),
      flag_key("hot", &DataSettings::hot),
      flag_key("writes", &DataSettings::writes),
      optional_key("write_room", &DataSettings::write_room, parse_size, exact_size, "auto"),
      optional_key("daily_writes", &DataSettings::daily_writes, parse_size, exact_size),
      plain_key("settle_time", &DataSettings::settle_time, parse_duration, exact_duration),
      flag_key("allow_deduplicators", &DataSettings::allow_deduplicators),
  };
  return keys;
}

void read_data(const Node& node, PoolConfig& pool) {
  DataSettings data = pool.data.value_or(DataSettings{});
  read_keys(node, data_keys(), data);
  pool.data = data;
}

void refuse_conflicts(const Node& entry, const PoolConfig& pool) {
  const std::filesystem::path base = pool.match.starts_with('/') ? pool.match : "";
  const auto whole = [&](const std::string& path) { return (base / path / "").lexically_normal(); };
  const DataSettings data = pool.data.value_or(DataSettings{});
  std::set<std::filesystem::path> slow;
  for (const std::string& path : data.slow) slow.insert(whole(path));
  for (const std::string& path : data.fast) {
    if (slow.contains(whole(path))) entry.fail("'" + path + "' is listed as both fast and slow");
  }
}

// An entry without `data:` differs from one with its defaults, so nothing is shown for it.
std::string show_data(const PoolConfig& pool) {
  return pool.data ? "\n" + join(show_keys(data_keys(), *pool.data), "\n") : "";
}

const std::vector<Key<PoolConfig>>& pool_keys() {
  static const std::vector<Key<PoolConfig>> keys{
      plain_key("match", &PoolConfig::match, parse_match,
                [](const std::string& match) { return match.empty() ? "" : yaml_scalar(match); }),
      {"devices", read_devices, show_devices},
      plain_key("read_policy", &PoolConfig::read_policy, parse_read_setting, show_read_setting),
      flag_key("queue_safe_when_degraded", &PoolConfig::queue_safe_when_degraded),
      optional_key("readahead_cap", &PoolConfig::readahead_cap, parse_size, exact_size),
      {"placement", [](const Node& node, PoolConfig& pool) { pool.placement = node.choice<Placement>(); },
       [](const PoolConfig& pool) { return name(pool.placement); }},
      flag_key("standing_fence", &PoolConfig::standing_fence),
      optional_key("metadata_room", &PoolConfig::metadata_room, parse_size, exact_size, "auto"),
      {"data", read_data, show_data},
      {"mover", [](const Node& node, PoolConfig& pool) { read_keys(node, mover_keys(), pool.mover); },
       [](const PoolConfig& pool) { return "\n" + join(show_keys(mover_keys(), pool.mover), "\n"); }},
      {"acknowledge", read_acknowledged, [](const PoolConfig& pool) { return "[" + join(pool.acknowledged) + "]"; }},
  };
  return keys;
}

}  // namespace

void read_pool_entry(const Node& entry, PoolConfig& pool) {
  read_keys(entry, pool_keys(), pool);
  refuse_conflicts(entry, pool);
}

std::vector<std::string> pool_entry_lines(const PoolConfig& pool) { return show_keys(pool_keys(), pool); }

}  // namespace tierd
