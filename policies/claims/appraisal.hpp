// Estimates how many small files a chunk holds, and how much of it is listed as slow, from some of its extents.
#pragma once

#include <functional>
#include <optional>

#include "policies/model/extent_sample.hpp"

namespace tierd {

struct ExtentOwner {
  Bytes file_size = 0;
  bool is_slow = false;
};

// `owner_of` is empty for what no user's file holds.
Worth appraise_small_extents(const std::vector<SampledExtent>& sample,
                             const std::function<std::optional<ExtentOwner>(Bytes address)>& owner_of);

}  // namespace tierd
