// The quota groups that limit a subvolume.
#pragma once

#include "btrfs/btrfs.hpp"

namespace tierd {

struct QuotaLimit {
  std::string qgroup;  // as in 1/0
  bool on_exclusive = false;
  Bytes limit = 0;
  Bytes used = 0;  // or promised to writers
};

// Those of its own group, and then those of every group above that.
std::vector<QuotaLimit> quota_limits(const Btrfs& btrfs, uint64_t subvolume);
bool has_simple_quotas(const std::string& uuid);

}  // namespace tierd
