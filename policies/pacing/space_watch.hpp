// Decides, while a lever is in use, when free space is running out too fast to go on.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "policies/core/units.hpp"

namespace tierd {

struct SpaceSample {
  Seconds time = 0;
  Bytes free = 0;
  Bytes metadata_free = 0;
  Bytes data_claimed = 0;  // in use or promised to writers, a reserve aside
};

class SpaceWatch {
 public:
  // `own_claim` is what the step itself will add to the claimed data.
  SpaceWatch(Bytes min_free, Bytes min_metadata_free, Bytes own_claim)
      : min_free_(min_free), min_metadata_free_(min_metadata_free), own_claim_(own_claim) {}

  // The reason to abort, if there is one.
  std::optional<std::string> alarm(const SpaceSample& sample);

 private:
  Bytes min_free_;
  Bytes min_metadata_free_;
  Bytes own_claim_;
  std::deque<SpaceSample> recent_;
};

}  // namespace tierd
