// When the daemon looks for changed files, and how new an extent may be. One that is overwritten before it has settled
// is never copied.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "policies/core/units.hpp"

namespace tierd {

class Settling {
 public:
  // At every tick, with the filesystem's generation if anything was written since the last one, or else zero.
  void observe(uint64_t generation, Seconds now, Seconds settle_time) {
    unseen_ = std::max(unseen_, generation);
    if (waiting_ != 0 && now - waiting_since_ >= settle_time) settled_ = std::exchange(waiting_, 0);
    if (waiting_ != 0 || unseen_ == 0) return;
    waiting_ = std::exchange(unseen_, 0);
    waiting_since_ = now;
  }
  // The newest generation whose extents have settled, once each time that a look is due.
  std::optional<uint64_t> take() { return std::exchange(settled_, std::nullopt); }

 private:
  uint64_t unseen_ = 0;
  uint64_t waiting_ = 0;
  Seconds waiting_since_ = 0;
  std::optional<uint64_t> settled_;
};

}  // namespace tierd
