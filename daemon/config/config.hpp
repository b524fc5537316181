// The settings, after every file has been read and the defaults applied.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policies/read_policy.hpp"
#include "policies/roles.hpp"
#include "policies/schedule.hpp"

namespace tierd {

enum class Placement { automatic, hints_only, off };
constexpr auto names_of(Placement) { return std::array{"auto", "hints-only", "off"}; }

struct ListedDevice {
  std::string key;  // a devid, or a path
  DeviceRule rule;
  bool operator==(const ListedDevice&) const = default;
};

struct ReadSetting {
  bool off = false;
  std::optional<ReadPolicy> fixed;
  bool operator==(const ReadSetting&) const = default;
};

struct PoolConfig {
  std::string match;
  std::vector<ListedDevice> devices;
  ReadSetting read_policy;
  bool queue_safe_when_degraded = false;
  std::optional<Bytes> readahead_cap;
  Placement placement = Placement::automatic;
  bool standing_fence = false;
  MoverSettings mover;
  bool operator==(const PoolConfig&) const = default;
};

struct Config {
  Seconds interval = 1;
  PoolConfig defaults;
  std::vector<PoolConfig> filesystems;
  std::vector<std::string> files;  // that were read, in order
};

inline constexpr const char* kDefaultConfigPath = "/etc/tierd/tierd.yaml";

// Reads `path` and conf.d/*.yaml beside it. Any fault is a UsageError with file and line.
Config load_config(const std::string& path, bool must_exist);
Config parse_config(const std::string& text, const std::string& file_name);

std::string to_yaml(const Config& config);
std::string yaml_scalar(const std::string& text);

}  // namespace tierd
