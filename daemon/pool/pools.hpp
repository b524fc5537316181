// Pairs the mounted filesystems with the config's entries.
#pragma once

#include <string>
#include <vector>

#include "btrfs/mounts.hpp"
#include "config/config.hpp"
#include "policies/advice/pool_status.hpp"
#include "store/store.hpp"

namespace tierd {

struct Pool {
  Filesystem filesystem;
  PoolConfig config;  // the defaults if it is not listed
  bool managed = false;
  std::vector<std::string> warnings;
  bool operator==(const Pool&) const = default;
};

struct Pools {
  std::vector<Pool> mounted;
  std::vector<AbsentPool> absent;

  // The pool that a command line's FS names. Throws a UsageError if there is none.
  Pool named(const std::string& spec) const;
};

// The UUID in an FS of the form UUID=..., in lower case.
std::optional<std::string> uuid_in(const std::string& spec);

Pools find_pools(const Config& config, const Store& store);

// Notes the listed paths that are mount points, so that what lies beneath is never taken for the pool.
void remember_mount_points(const Pools& pools, const Store& store);

// Reads the mounts again: the kernel may have forced them read-only without a word.
Pool refreshed(Pool pool);

}  // namespace tierd
