#include "kernel/snapper.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"

namespace tierd {
namespace {

constexpr const char* kConfigs = "/etc/snapper/configs/";
constexpr double kDefaultShare = 0.2;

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

// A share of the filesystem or a size. Snapper takes its default for anything else.
Bytes limit_of(const std::string& text, Bytes filesystem_size) {
  const auto share_of_size = [&](double share) { return static_cast<Bytes>(share * real(filesystem_size)); };
  char* end = nullptr;
  const double share = strtod(text.c_str(), &end);
  if (*end == '\0') return share_of_size(!text.empty() && share >= 0 && share <= 1 ? share : kDefaultShare);
  try {
    return parse_size(text);
  } catch (const UsageError&) {
    return share_of_size(kDefaultShare);
  }
}

// By the path first, since asking another filesystem might wake its disks.
bool lies_on(const Filesystem& filesystem, const std::string& path) {
  return std::ranges::any_of(
      filesystem.mounts, [&](const Mount& mount) { return within(path, mount.path) && mount_id_of(path) == mount.id; });
}

}  // namespace

SnapperConfig parse_snapper_config(const std::string& text, Bytes filesystem_size) {
  auto values = assignments_in(text);
  // Only a limit given as a range, such as 2-10, leaves snapper a choice.
  const bool prunes = std::ranges::any_of(values, [](const auto& entry) {
    const bool counts = entry.first.starts_with("NUMBER_LIMIT") || entry.first.starts_with("TIMELINE_LIMIT");
    const auto ends = split(entry.second, '-');
    return counts && ends.size() == 2 && ends.front() != ends.back();
  });
  return {values["SUBVOLUME"], prunes ? limit_of(values["FREE_LIMIT"], filesystem_size) : 0};
}

Bytes snapper_free_limit(const Filesystem& filesystem, Bytes filesystem_size) {
  Bytes highest = 0;
  for (const std::string& name : list_directory(kConfigs)) {
    const auto config = parse_snapper_config(read_file(kConfigs + name).value_or(""), filesystem_size);
    if (config.free_limit > highest && lies_on(filesystem, config.subvolume)) highest = config.free_limit;
  }
  return highest;
}

}  // namespace tierd
