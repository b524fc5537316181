// What a kernel that is not running would offer, judged from its files.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "policies/core/names.hpp"

namespace tierd {

struct KernelEvidence {
  std::optional<std::set<std::string>> options;  // those enabled in its config
  std::optional<std::set<std::string>> strings;  // of kTelltaleStrings, those in its btrfs
  std::optional<std::set<std::string>> symbols;  // of kTelltaleSymbols, likewise
  bool built_in = false;                         // so the strings may be another subsystem's
};

inline constexpr std::array kTelltaleStrings{"round-robin", "queue-adaptive", "read_stats", "btrfs.read_policy",
                                             "latency-rr"};
// The first two are in every btrfs, and show that symbols can be seen at all.
inline constexpr std::array kTelltaleSymbols{"btrfs_devinfo_missing_show", "btrfs_attr_devid_missing",
                                             "btrfs_devinfo_type_s", "btrfs_attr_devid_type"};

enum class Presence { present, absent, unknown };
constexpr auto names_of(Presence) { return std::array{"present", "absent", "unknown"}; }

struct Forecast {
  Presence presence = Presence::unknown;
  std::string why;
};

// By feature, as in KernelFeatures, and "btrfs" itself.
std::map<std::string, Forecast> forecast_features(const KernelEvidence& evidence);

// Whether the kernel would accept this value of `btrfs.read_policy=`. One that it rejects keeps btrfs from loading.
Presence acceptance_of(const std::string& boot_policy, const std::map<std::string, Forecast>& forecast);

}  // namespace tierd
