#include "policies/model/extent_sample.hpp"

#include <algorithm>

#include "policies/core/tunables.hpp"

namespace tierd {
namespace {

constexpr size_t kWindows = 8;
// A chunk that showed no large extent has none, unless its small ones fall short of its usage by this factor.
constexpr Bytes kSlackOfEstimate = 8;

struct Tally {
  Bytes small = 0;
  Bytes large = 0;
  Bytes free = 0;
  Bytes room = 0;

  void add_gap(Bytes length) {
    free += length;
    room += round_down(length, tunables::kSmallExtent);
  }
};

}  // namespace

void sample_extents(Chunk& chunk, const std::function<ExtentWindow(Bytes from)>& window_at,
                    const std::function<Bytes()>& usage) {
  const Bytes end = chunk.start + chunk.length;
  Tally seen;
  Bytes spanned = 0;
  double densities = 0;
  size_t windows = 0;
  for (Bytes at = chunk.start; windows < kWindows && at < end; ++windows) {
    const Bytes from = std::max(at, chunk.start + chunk.length / kWindows * windows);
    const ExtentWindow window = window_at(from);
    const Bytes small_before = seen.small;
    // After a jump, the window may begin inside an extent.
    Bytes gap_from = from == at || window.extents.empty() ? from : window.extents.front().start;
    for (const DataExtent& extent : window.extents) {
      seen.add_gap(minus_or_zero(extent.start, gap_from));
      (extent.length <= tunables::kSmallExtent ? seen.small : seen.large) += extent.length;
      gap_from = extent.start + extent.length;
    }
    if (window.reaches_end) seen.add_gap(minus_or_zero(end, gap_from));
    at = window.reaches_end ? end : std::max(gap_from, from + 1);
    spanned += at - from;
    densities += real(seen.small - small_before) / real(at - from);
  }
  const Bytes skipped = minus_or_zero(chunk.length, spanned);
  chunk.used = std::max(seen.small + seen.large, skipped > 0 ? usage() : 0);
  chunk.small = std::min(chunk.used - seen.large, seen.small + share_of(skipped, densities / real(windows)));
  if (seen.large == 0 && chunk.small >= chunk.used / kSlackOfEstimate) chunk.small = chunk.used;
  // Of the free space that was not seen, half as much is counted on as the rest suggests.
  const Bytes free = chunk.length - chunk.used;
  const Bytes unseen_room = share_of(minus_or_zero(free, seen.free), real(seen.room) / real(2 * seen.free + 1));
  chunk.small_room = std::min(free, seen.room + unseen_room);
}

}  // namespace tierd
