// What a cold read costs, and how much that has changed.
#pragma once

#include <map>

#include "policies/model/layout.hpp"
#include "policies/reads/read_policy.hpp"

namespace tierd {

// The mean time of one read that no cache answers. Empty where the pool has nothing of the kind.
struct Latencies {
  Seconds time = 0;  // wall time
  std::optional<double> metadata_ms;
  std::optional<double> small_files_ms;
  std::optional<double> large_files_ms;
  bool operator==(const Latencies&) const = default;
};

struct Gain {
  std::optional<Latencies> before;  // the first migration
  std::optional<Latencies> now;

  // As in "metadata reads: 8.1 ms before, 0.2 ms now". Files are named only where they have gained.
  std::string text() const;
  bool operator==(const Gain&) const = default;
};

std::string milliseconds_text(double milliseconds);

// What a lone reader gets on average, from the time that each copy took, in the chunk's order.
Seconds latency_under(const ReadPolicy& policy, const std::vector<std::pair<DevId, Seconds>>& copies);

// The reads of each of the last 24 hours.
struct DayOfReads {
  struct Reads {
    uint64_t from_ssds = 0;
    uint64_t all = 0;
    bool operator==(const Reads&) const = default;
  };
  std::map<uint64_t, Reads> hours;  // since 1970

  void add(Reads reads, Seconds wall_time);
  std::optional<double> ssd_share(Seconds wall_time) const;
  bool operator==(const DayOfReads&) const = default;
};

}  // namespace tierd
