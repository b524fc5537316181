#include "host/snapper.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"
#include "btrfs/sysfs.hpp"

namespace tierd {
namespace {

constexpr const char* kConfigs = "/etc/snapper/configs/";
constexpr double kDefaultFreeShare = 0.2;
constexpr double kDefaultSpaceShare = 0.5;

std::map<std::string, std::string> assignments_in(const std::string& text) {
  std::map<std::string, std::string> values;
  for (const std::string& line : split(text, '\n')) {
    const size_t equals = line.find('=');
    if (equals == std::string::npos) continue;
    const std::string value = trimmed(line.substr(equals + 1));
    const bool quoted = value.starts_with('"') || value.starts_with('\'');
    values[trimmed(line.substr(0, equals))] = quoted ? value.substr(1, value.find(value[0], 1) - 1) : value;
  }
  return values;
}

// A limit is a share of the filesystem, or else a size. Snapper takes its default for anything else.
std::optional<double> share_in(const std::string& text, double default_share) {
  char* end = nullptr;
  const double share = strtod(text.c_str(), &end);
  if (*end == '\0') return !text.empty() && share >= 0 && share <= 1 ? share : default_share;
  try {
    parse_size(text);
    return std::nullopt;
  } catch (const UsageError&) {
    return default_share;
  }
}

// Until a rescan the kernel's figure may be too low, and snapper rescans before it prunes.
Bytes held_by_snapshots(const Sysfs& sysfs, std::string qgroup) {
  std::ranges::replace(qgroup, '/', '_');
  const auto exclusive = read_number(sysfs.path("qgroups/" + qgroup + "/exclusive"));
  return exclusive && read_number(sysfs.path("qgroups/inconsistent")) == 1U ? sysfs.used(Kind::data)
                                                                            : exclusive.value_or(0);
}

// By the path first, since asking another filesystem might wake its disks.
bool lies_on(const Filesystem& filesystem, const std::string& path) {
  return std::ranges::any_of(
      filesystem.mounts, [&](const Mount& mount) { return within(path, mount.path) && mount_id_of(path) == mount.id; });
}

}  // namespace

SnapperConfig parse_snapper_config(const std::string& text) {
  auto values = assignments_in(text);
  // Only a limit given as a range, such as 2-10, leaves snapper a choice.
  const bool prunes = std::ranges::any_of(values, [](const auto& entry) {
    const bool counts = entry.first.starts_with("NUMBER_LIMIT") || entry.first.starts_with("TIMELINE_LIMIT");
    const auto ends = split(entry.second, '-');
    return counts && ends.size() == 2 && ends.front() != ends.back();
  });
  if (!prunes) return {values["SUBVOLUME"]};
  const auto free_share = share_in(values["FREE_LIMIT"], kDefaultFreeShare);
  SnapperConfig config{values["SUBVOLUME"],
                       values["QGROUP"],
                       {free_share ? 0 : parse_size(values["FREE_LIMIT"]), free_share.value_or(0)}};
  if (config.qgroup.empty()) return config;
  config.limits.space_share = share_in(values["SPACE_LIMIT"], kDefaultSpaceShare);
  if (!config.limits.space_share) config.limits.space = parse_size(values["SPACE_LIMIT"]);
  return config;
}

std::vector<SnapperConfig> snapper_configs(const Filesystem& filesystem) {
  std::vector<SnapperConfig> found;
  for (const std::string& name : list_directory(kConfigs)) {
    auto config = parse_snapper_config(read_file(kConfigs + name).value_or(""));
    if (!lies_on(filesystem, config.subvolume)) continue;
    if (!config.qgroup.empty())
      config.limits.held_by_snapshots = held_by_snapshots(Sysfs(filesystem.uuid), config.qgroup);
    found.push_back(config);
  }
  return found;
}

}  // namespace tierd
