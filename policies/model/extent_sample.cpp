#include "policies/model/extent_sample.hpp"

#include <algorithm>

#include "policies/core/tunables.hpp"

namespace tierd {
namespace {

constexpr size_t kWindows = 8;
// A chunk that showed no large extent has none, unless its small ones fall short of its usage by this factor.
constexpr Bytes kSlackOfEstimate = 8;

// Of the free space that was not seen, half as much room is counted on as the rest suggests.
void estimate_gaps(Chunk& chunk, const std::vector<Bytes>& seen, bool size_classes) {
  Contents& own = chunk.contents;
  const SizeClass size_class = own.size_class.value_or(SizeClass::large);
  const Bytes unit = longest_write(size_class);
  Bytes seen_free = 0;
  for (const Bytes gap : seen) {
    seen_free += gap;
    if (gap == 0 || (size_classes && size_class_of(gap) < size_class)) continue;
    own.gaps += gap;
    ++own.gap_count;
    own.room += gap < unit ? 0 : gap;
  }
  const Bytes free = chunk.length - chunk.used;
  const double unseen = real(minus_or_zero(free, seen_free)) / real(seen_free + 1);
  own.room = std::min(free, share_of(own.room, 1 + unseen / 2));
  own.gaps = std::min(free, share_of(own.gaps, 1 + unseen));
  own.gap_count = share_of(own.gap_count, 1 + unseen);
}

}  // namespace

std::vector<SampledExtent> sample_extents(Chunk& chunk, bool size_classes,
                                          const std::function<ExtentWindow(Bytes from)>& window_at,
                                          const std::function<Bytes()>& usage) {
  const ExtentWindow first = window_at(chunk.start);
  const Bytes recorded = first.reaches_end ? 0 : usage();
  // A young chunk is filled from its start, and the windows had better look there.
  const Bytes beyond = chunk.start + recorded + recorded / 4;
  const bool is_young = recorded > 0 && beyond < chunk.start + chunk.length && window_at(beyond).extents.empty();
  const Bytes length = is_young ? beyond - chunk.start : chunk.length;
  const Bytes end = chunk.start + length;
  std::vector<SampledExtent> extents;
  std::vector<Bytes> gaps;
  BytesByClass seen;
  Bytes spanned = 0;
  double densities = 0;
  size_t windows = 0;
  for (Bytes at = chunk.start; windows < kWindows && at < end; ++windows) {
    const Bytes from = std::max(at, chunk.start + length / kWindows * windows);
    const ExtentWindow window = windows == 0 ? first : window_at(from);
    const Bytes small_before = seen[SizeClass::small];
    // After a jump, the window may begin inside an extent.
    Bytes gap_from = from == at || window.extents.empty() ? from : window.extents.front().start;
    for (const DataExtent& extent : window.extents) {
      gaps.push_back(minus_or_zero(extent.start, gap_from));
      seen[size_class_of(extent.length)] += extent.length;
      gap_from = extent.start + extent.length;
    }
    if (window.reaches_end) gaps.push_back(minus_or_zero(end, gap_from));
    at = window.reaches_end ? end : std::max(gap_from, from + 1);
    spanned += at - from;
    densities += real(seen[SizeClass::small] - small_before) / real(at - from);
    const Bytes next = std::max(at, chunk.start + length / kWindows * (windows + 1));
    for (const DataExtent& extent : window.extents) extents.push_back({extent, real(next - from) / real(at - from)});
  }

  if (is_young) gaps.push_back(chunk.length - length);
  const Bytes skipped = minus_or_zero(length, spanned);
  const Bytes longer = seen.total() - seen[SizeClass::small];
  chunk.used = std::max(seen.total(), skipped > 0 ? recorded : 0);
  Contents& own = chunk.contents = {};
  own.small = std::min(chunk.used - longer, seen[SizeClass::small] + share_of(skipped, densities / real(windows)));
  if (longer == 0 && own.small >= chunk.used / kSlackOfEstimate) own.small = chunk.used;
  own.medium = longer == 0 ? 0 : share_of(chunk.used - own.small, real(seen[SizeClass::medium]) / real(longer));
  const BytesByClass all{{own.small, own.medium, chunk.used - own.small - own.medium}};
  if (chunk.used > 0)
    own.size_class =
        size_classes ? std::ranges::max(kSizeClasses, {}, [&](SizeClass c) { return all[c]; }) : SizeClass::medium;
  estimate_gaps(chunk, gaps, size_classes);
  return extents;
}

void discount(Chunk& chunk, const HeldPieces& held) {
  Contents& own = chunk.contents;
  own.held = std::min(held.bytes.total(), chunk.used);
  own.is_anchored = held.has_anchor;
  chunk.used -= own.held;
  own.small = std::min(chunk.used, minus_or_zero(own.small, held.bytes[SizeClass::small]));
  own.medium = std::min(chunk.used - own.small, minus_or_zero(own.medium, held.bytes[SizeClass::medium]));
  own.room += own.held;
  own.gaps += own.held;
  // Most gaps take several pieces, and a long one takes pieces that cost as much as so many gaps.
  own.gap_count += held.count / 2;
}

}  // namespace tierd
