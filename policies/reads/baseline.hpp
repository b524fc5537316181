// A disk's usual latency for small reads, at each queue depth that it has seen.
#pragma once

#include <array>
#include <optional>

#include "policies/core/units.hpp"

namespace tierd {

struct LoadPoint {
  double reads = 0;
  double depth = 1;
  Seconds latency = 0;

  // At worst a disk serves one request at a time, so latency grows no faster than the queue.
  Seconds most_at(double other_depth) const { return other_depth > depth ? latency * other_depth / depth : latency; }
  bool operator==(const LoadPoint&) const = default;
};

struct Baseline {
  std::array<LoadPoint, 6> points;  // for depths up to 1.5, 3, 6, 12, 24 and beyond

  void learn(const LoadPoint& sample);
  // The most that the disk should take at this depth, if it is as it was.
  std::optional<Seconds> most_at(double depth) const;
  bool operator==(const Baseline&) const = default;
};

}  // namespace tierd
