// What has been promoted in the day that began with the first such write.
#pragma once

#include <cmath>

#include "policies/core/units.hpp"

namespace tierd {

struct DailyWrites {
  Seconds day_began = 0;  // wall time
  Bytes bytes = 0;

  Seconds day_ends() const { return day_began + kDay; }
  // A day that begins in the future was begun under a wrong clock.
  void advance(Seconds now) {
    day_began = std::fmin(day_began, std::floor(now));
    if (now >= day_ends()) *this = {};
  }
  void add(Bytes written, Seconds now) {
    advance(now);
    if (bytes == 0 && written > 0) day_began = std::floor(now);
    bytes += written;
  }
  bool operator==(const DailyWrites&) const = default;
};

}  // namespace tierd
