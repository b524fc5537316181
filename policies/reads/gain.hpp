// What a cold read costs, and how much that has changed.
#pragma once

#include <map>

#include "policies/model/layout.hpp"
#include "policies/reads/read_policy.hpp"

namespace tierd {

enum class ReadOf { metadata, small_files, large_files };
constexpr auto names_of(ReadOf) { return std::array{"metadata", "small-files", "large-files"}; }
inline constexpr std::array kReadsOf{ReadOf::metadata, ReadOf::small_files, ReadOf::large_files};

// What lay behind a time.
struct LatencyBasis {
  double ssd_share = 0;  // of the copies of such data
  Bytes ssd_bytes = 0;
  double error_ms = 0;  // the standard error of the mean
  bool operator==(const LatencyBasis&) const = default;
};

// The mean time of one read that no cache answers. Empty where the pool has nothing of the kind.
struct Latencies {
  Seconds time = 0;  // wall time
  std::optional<double> metadata_ms;
  std::optional<double> small_files_ms;
  std::optional<double> large_files_ms;
  std::map<ReadOf, LatencyBasis> bases;  // earlier releases recorded none

  bool operator==(const Latencies&) const = default;
};
std::optional<double> Latencies::*time_of(ReadOf subject);

struct Gain {
  std::optional<Latencies> before;  // the first migration
  std::optional<Latencies> now;
  // From `judge_gain`, and not stored.
  std::vector<ReadOf> moved;   // to the SSDs in between, and still there
  std::vector<ReadOf> gained;  // of those, what is faster beyond the noise

  // As in "metadata reads: 8.1 ms before, 0.2 ms now". Files are compared only where they have gained.
  std::string text() const;
  bool operator==(const Gain&) const = default;
};

// The share of a chunk's stripes that lie on SSDs.
double ssd_share_of(const Layout& layout, const Chunk& chunk);
// Also drops each time of `now` whose data has since left the SSDs.
Gain judge_gain(Gain gain, const Layout& layout);

std::string milliseconds_text(double milliseconds);

// What a lone reader gets on average, from the time that each copy took, in the chunk's order.
Seconds latency_under(const ReadPolicy& policy, const std::vector<std::pair<DevId, Seconds>>& copies);

struct ServedReads {
  uint64_t from_ssds = 0;
  uint64_t all = 0;
  bool operator==(const ServedReads&) const = default;
};

// The reads of each of the last 24 hours.
struct DayOfReads {
  std::map<uint64_t, ServedReads> hours;  // since 1970

  void add(ServedReads reads, Seconds wall_time);
  std::optional<double> ssd_share(Seconds wall_time) const;
  bool operator==(const DayOfReads&) const = default;
};

}  // namespace tierd
