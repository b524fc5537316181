// Whether a burst of new data is being written, from the filesystem's own count. Device counters would miss what is
// preallocated or still in the page cache, and a survey would see it only after a commit.
#pragma once

#include <optional>

#include "policies/core/units.hpp"

namespace tierd {

struct DataTaken {
  Bytes all = 0;
  Bytes uncommitted = 0;  // of that
};

class BurstWatch {
 public:
  static constexpr Seconds kLongestPause = 5;

  void observe(DataTaken data, Bytes write_room, Seconds now);
  // What changes until the next look is tierd's own doing, and a burst is taken to have gone on meanwhile.
  void overlook_next_change() { level_.reset(); }
  bool goes_on(Seconds now) const { return seen_at_ && now - *seen_at_ < kLongestPause; }

 private:
  std::optional<Bytes> level_;
  Seconds level_at_ = 0;
  Seconds looked_at_ = 0;
  std::optional<Seconds> seen_at_;
};

}  // namespace tierd
