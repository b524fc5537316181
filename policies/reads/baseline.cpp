#include "policies/reads/baseline.hpp"

#include <algorithm>

namespace tierd {
namespace {

constexpr double kEnoughReads = 30;
// It rises faster than it falls, so that it stays near the hardest work that the healthy disk has done.
constexpr double kReadsToRise = 2'000;
constexpr double kReadsToFall = 50'000;

size_t slot_of(double depth) {
  constexpr std::array limits{1.5, 3.0, 6.0, 12.0, 24.0};
  return static_cast<size_t>(std::ranges::lower_bound(limits, depth) - limits.begin());
}

}  // namespace

void Baseline::learn(const LoadPoint& sample) {
  LoadPoint& point = points.at(slot_of(sample.depth));
  const double memory = std::min(point.reads, sample.latency > point.latency ? kReadsToRise : kReadsToFall);
  const double weight = sample.reads / (memory + sample.reads);
  point = {std::min(point.reads + sample.reads, kReadsToFall), point.depth + weight * (sample.depth - point.depth),
           point.latency + weight * (sample.latency - point.latency)};
}

std::optional<Seconds> Baseline::most_at(double depth) const {
  std::optional<Seconds> nearest;
  for (size_t slot = 0; slot < points.size() && (slot <= slot_of(depth) || !nearest); ++slot) {
    if (points.at(slot).reads >= kEnoughReads) nearest = points.at(slot).most_at(depth);
  }
  return nearest;
}

}  // namespace tierd
