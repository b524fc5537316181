#include "policies/pacing/space_watch.hpp"

#include <algorithm>

#include "policies/core/tunables.hpp"

namespace tierd {
namespace {

// A shorter window would take one large allocation for a torrent.
constexpr Seconds kRateWindow = 1;

}  // namespace

std::optional<std::string> SpaceWatch::alarm(const SpaceSample& sample) {
  recent_.push_back(sample);
  while (sample.time - recent_.front().time > 2 * kRateWindow) recent_.pop_front();
  const SpaceSample& oldest = recent_.front();
  const Bytes fallen = minus_or_zero(sample.data_claimed, oldest.data_claimed + own_claim_);
  const double rate = real(fallen) / std::max(kRateWindow, sample.time - oldest.time);

  if (sample.free < min_free_) {
    return "free space fell to " + size_text(sample.free) + ", below the floor of " + size_text(min_free_);
  }
  if (real(sample.free - min_free_) < rate * tunables::kAbortHorizon) {
    return "free space was down to " + size_text(sample.free) + " and falling by " +
           size_text(static_cast<Bytes>(rate)) + " a second towards the floor of " + size_text(min_free_);
  }
  // New data takes the unallocated space that metadata would grow in.
  if (real(sample.metadata_free) < real(min_metadata_free_) + rate * tunables::kAbortHorizon / 2) {
    return "metadata had only " + size_text(sample.metadata_free) + " left to grow in";
  }
  return std::nullopt;
}

}  // namespace tierd
