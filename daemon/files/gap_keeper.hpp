// Holds the gaps on the HDDs, so that new data passes them by and lands on the SSDs. Only the daemon does.
#pragma once

#include <functional>

#include "policies/claims/write_room.hpp"
#include "pool/survey.hpp"

namespace tierd {

class GapKeeper {
 public:
  bool has_gaps_to_hold(const Survey& survey);
  // The caller holds the `acting` lock.
  void hold(const Survey& survey, const std::function<bool()>& stopping);

 private:
  std::vector<GapSweep> swept_;
  Bytes left_open_ = 0;  // by the last sweep
};

// If they have come to be too large a share of the free space, or serve no write room any more. True if it freed any.
bool release_excess_gaps(const Survey& survey);

// Its anchors. The kernel then deletes the chunks that are still empty.
Bytes release_write_room(const Filesystem& filesystem);

}  // namespace tierd
