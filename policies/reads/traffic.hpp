// What a disk did between two readings of its counters.
#pragma once

#include <algorithm>
#include <optional>

#include "policies/core/units.hpp"

namespace tierd {

struct RequestCounters {
  uint64_t count = 0;
  uint64_t sectors = 0;
  uint32_t milliseconds = 0;  // wraps
};

struct DiskCounters {
  RequestCounters reads;
  RequestCounters others;  // writes, discards and flushes; the sectors are those written
  uint32_t busy_milliseconds = 0;
  uint64_t in_flight = 0;
  uint64_t reads_in_flight = 0;
};

struct Traffic {
  Seconds elapsed = 0;
  double reads = 0;
  double read_bytes = 0;
  Seconds read_time = 0;
  double others = 0;
  double other_bytes = 0;
  Seconds other_time = 0;
  Seconds busy = 0;

  Seconds latency() const { return read_time / std::max(reads, 1.0); }
  // Requests in flight while there were any. Averaging over idle time would hide a burst.
  double depth() const { return busy > 0 ? std::max(1.0, (read_time + other_time) / busy) : 1; }
  double read_size() const { return read_bytes / std::max(reads, 1.0); }
  double largest_size() const { return std::max(read_size(), other_bytes / std::max(others, 1.0)); }
  double write_share() const { return other_time > 0 ? other_time / (read_time + other_time) : 0; }
};

// Empty if the counters began anew in between.
std::optional<Traffic> traffic_between(const DiskCounters& before, const DiskCounters& after, Seconds elapsed);

}  // namespace tierd
