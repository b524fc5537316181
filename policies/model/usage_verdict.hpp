// Whether a block group's item agrees with its extents. Between two commits the extent tree runs ahead of the item, so
// one look that finds a difference proves nothing.
#pragma once

#include <algorithm>
#include <vector>

#include "policies/core/tunables.hpp"

namespace tierd {

struct UsageLook {
  Bytes recorded = 0;
  Bytes in_extents = 0;
};

enum class UsageVerdict {
  sound,
  look_again,  // after a commit
  unsettled,   // a writer keeps changing the difference
  stale,
};

// `memory_is_right` holds for a group that was made during this mount, since the kernel has never read its item.
inline UsageVerdict judge_usage(const std::vector<UsageLook>& looks, bool memory_is_right) {
  const UsageLook& last = looks.back();
  if (last.recorded == last.in_extents) return UsageVerdict::sound;
  // update_block_group_item() writes the whole figure, so any update mends the item.
  if (memory_is_right && last.recorded != looks.front().recorded) return UsageVerdict::sound;
  if (looks.size() < tunables::kLooksAtUsage) return UsageVerdict::look_again;
  const auto differs_alike = [&](const UsageLook& look) {
    return look.in_extents + last.recorded == last.in_extents + look.recorded;
  };
  // No commit came before the first look.
  return std::all_of(looks.begin() + 1, looks.end(), differs_alike) ? UsageVerdict::stale : UsageVerdict::unsettled;
}

}  // namespace tierd
