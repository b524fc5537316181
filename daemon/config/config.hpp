// The settings, after every file has been read and the defaults applied.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policies/claims/claims.hpp"
#include "policies/pacing/schedule.hpp"
#include "policies/reads/authority.hpp"
#include "policies/roles/roles.hpp"

namespace tierd {

enum class Placement { automatic, hints_only, off };
constexpr auto names_of(Placement) { return std::array{"auto", "hints-only", "off"}; }

struct ListedDevice {
  std::string key;  // a devid, or a path
  DeviceRule rule;
  bool operator==(const ListedDevice&) const = default;
};

struct PoolConfig {
  std::string match;
  std::vector<ListedDevice> devices;
  ReadSetting read_policy;
  bool queue_safe_when_degraded = false;
  std::optional<Bytes> readahead_cap;
  Placement placement = Placement::automatic;
  bool standing_fence = false;
  std::optional<Bytes> metadata_room;  // none for auto
  std::optional<DataSettings> data;
  MoverSettings mover;
  std::vector<std::string> acknowledged;  // codes of problems
  bool operator==(const PoolConfig&) const = default;
};

struct MetricsConfig {
  std::optional<std::string> textfile = "";  // empty for the runtime folder's
  Seconds interval = 15;
};

enum class HookEvents { alerts, all };
constexpr auto names_of(HookEvents) { return std::array{"alerts", "all"}; }

struct Hook {
  std::vector<std::string> command;
  Seconds timeout = 30;
  HookEvents events = HookEvents::alerts;
  bool operator==(const Hook&) const = default;
};

struct Config {
  Seconds interval = 1;
  MetricsConfig metrics;
  std::vector<Hook> hooks;
  std::string hook_refusal;  // why they must not be run
  PoolConfig defaults;
  std::vector<PoolConfig> filesystems;
  std::vector<std::string> files;  // that were read, in order
};

inline constexpr const char* kDefaultConfigPath = TIERD_SYSCONFDIR "/tierd/tierd.yaml";

// The problems that an owner may know of and live with.
inline constexpr std::array kAcknowledgeable{"misplaced",
                                             "impossible",
                                             "blocked",
                                             "slow",
                                             "stalled",
                                             "missing",
                                             "config",
                                             "no-daemon",
                                             "not-mounted",
                                             "strict-full",
                                             "strict-no-spare",
                                             "data-crowding",
                                             "striped-data",
                                             "few-ssds",
                                             "small-ssd",
                                             "errors",
                                             "mixed-profiles",
                                             "system-profile",
                                             "data-only-misranked",
                                             "small-unavailable",
                                             "small-left",
                                             "hot-unavailable",
                                             "files-skipped",
                                             "files-blocked",
                                             "hot-left",
                                             "dup-on-ssd"};

struct ConfigFile {
  std::string path;
  std::string text;
  bool operator==(const ConfigFile&) const = default;
};

// Any fault in these is a UsageError that names the file, and the line if there is one.
ConfigFile read_config_file(const std::string& path);
std::vector<ConfigFile> read_config(const std::string& path, bool must_exist);  // and conf.d/*.yaml beside it
Config config_from(const std::vector<ConfigFile>& files);
Config parse_config(const std::string& text, const std::string& file_name);

std::string to_yaml(const Config& config);
// The same for two configs with the same effect.
std::string digest_of(const Config& config);
std::string yaml_scalar(const std::string& text);

}  // namespace tierd
