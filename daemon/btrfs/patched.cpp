#include "btrfs/patched.hpp"

#include <charconv>

#include "base/files.hpp"
#include "base/text.hpp"

namespace tierd {
namespace {

bool devices_have(const Sysfs& sysfs, const char* file) {
  // Most pools still have their first device, which saves listing them all.
  const auto ids = exists(sysfs.device_path(1, "")) ? std::vector<DevId>{1} : sysfs.devids();
  return !ids.empty() && exists(sysfs.device_path(ids.front(), file));
}

std::optional<int64_t> signed_number(const std::string& word) {
  int64_t value = 0;
  const auto [stop, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  return error == std::errc{} && stop == word.data() + word.size() ? std::optional(value) : std::nullopt;
}

}  // namespace

bool has_hints(const Sysfs& sysfs) { return devices_have(sysfs, "type"); }

bool has_other_hint_file(const Sysfs& sysfs) { return devices_have(sysfs, "allocation_hint"); }

std::optional<uint64_t> read_hint(const Sysfs& sysfs, DevId id) { return read_number(sysfs.device_path(id, "type")); }

void write_hint(const Sysfs& sysfs, DevId id, Role role) {
  write_attribute(sysfs.device_path(id, "type"), std::to_string(static_cast<int>(role)));
}

ReadStats parse_read_stats(std::string_view text) {
  const auto fields = words(text);
  ReadStats stats;
  std::string section;
  for (size_t index = 0; index + 1 < fields.size(); ++index) {
    const std::string& key = fields[index];
    const auto value = signed_number(fields[index + 1]);
    if (value) {
      stats.try_emplace(stats.contains(key) ? std::string(section).append("_").append(key) : key, *value);
    } else if (!signed_number(key)) {
      section = key;
    }
  }
  return stats;
}

ReadStats read_stats(const Sysfs& sysfs, DevId id) {
  // Reading it for a missing device crashes most series.
  if (sysfs.missing(id)) return {};
  return parse_read_stats(read_file(sysfs.device_path(id, "read_stats")).value_or(""));
}

}  // namespace tierd
