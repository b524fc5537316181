// States of a filesystem in which moving chunks is not known to be safe.
#pragma once

#include <string>
#include <vector>

#include "policies/model/degradation.hpp"

namespace tierd {

// Why tierd cannot keep its records in the top-level subvolume.
enum class TopLevel { writable, read_only, immutable, idmapped };

struct Conditions {
  std::string mount;  // for the commands in remedies
  Degradation degradation;
  bool read_only = false;
  TopLevel top_level = TopLevel::writable;
  bool zoned = false;
  bool mixed_block_groups = false;
  bool seeded = false;
  bool old_kernel = false;
  bool quotas = false;  // and the config does not allow for them
  std::string pause;    // until when; empty when there is none
  std::vector<std::string> unknown_features;
  std::string exclusive_operation;  // empty when there is none
  std::string database_error;       // without what it remembers, roles and pauses are uncertain
};

enum class BlockerCode {
  degraded,
  read_only,
  zoned,
  mixed,
  seed,
  old_kernel,
  unknown_feature,
  half_converted,
  database,
  paused,
  quotas,
  busy,
  dup,
  not_root,
  quota_limit,
  reclaim,
  top_level
};
constexpr auto names_of(BlockerCode) {
  return std::array{"degraded",       "read-only", "zoned",    "mixed",  "seed", "old-kernel", "unknown-feature",
                    "half-converted", "database",  "paused",   "quotas", "busy", "dup",        "not-root",
                    "quota-limit",    "reclaim",   "top-level"};
}

struct Blocker {
  BlockerCode code = BlockerCode::degraded;
  std::string reason;
  std::string remedy;
  bool only_for_moves = false;  // no obstacle while there is nothing to do
};

std::vector<Blocker> find_blockers(const Conditions& conditions, const Layout& layout);

// Where the chunks of one kind have several profiles.
std::optional<Blocker> mixed_profiles(const Layout& layout, Kind kind, const std::string& mount);

}  // namespace tierd
