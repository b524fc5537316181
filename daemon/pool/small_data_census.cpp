#include "pool/small_data_census.hpp"

#include <algorithm>
#include <random>

#include "base/clock.hpp"
#include "kernel/extents.hpp"

namespace tierd {
namespace {

constexpr size_t kNewestSampled = 64;
constexpr size_t kSampledInTurn = 256;
// Good to about a sixth where one chunk in a hundred is small.
constexpr size_t kSampledForEstimate = 4096;
constexpr Seconds kTimeForEstimate = 3;

}  // namespace

void SmallDataCensus::take(const Btrfs& btrfs, Layout& layout) {
  std::vector<Sample> samples;
  size_t turns = kSampledInTurn;
  const Bytes first_in_turn = std::exchange(next_in_turn_, 0);
  const Bytes newest_from = layout.chunks[minus_or_zero(layout.chunks.size(), kNewestSampled)].start;
  for (Chunk& chunk : layout.chunks) {
    if (chunk.kind != Kind::data) continue;
    const auto last = std::ranges::lower_bound(samples_, chunk.start, {}, &Sample::start);
    const bool known = last != samples_.end() && last->start == chunk.start && last->used > 0;
    const bool in_turn = chunk.start >= first_in_turn && turns > 0;
    if (in_turn && --turns == 0) next_in_turn_ = chunk.start + 1;
    // Moves count on the room in those on the SSDs.
    const bool takes_moves = known && last->small > 0 && last->small_room > 0 &&
                             layout.device(chunk.stripes.front().devid).role == Role::prefer_metadata;
    if (!known || in_turn || takes_moves || chunk.start >= newest_from) {
      sample_chunk(btrfs, chunk);
    } else {
      chunk.used = last->used;
      chunk.small = last->small;
      chunk.small_room = last->small_room;
    }
    samples.push_back({chunk.start, chunk.used, chunk.small, chunk.small_room});
  }
  samples_ = std::move(samples);
}

Bytes estimate_small_data(const Btrfs& btrfs, const Layout& layout) {
  std::vector<const Chunk*> chunks;
  for (const Chunk& chunk : layout.chunks) {
    if (chunk.kind == Kind::data && !std::ranges::binary_search(layout.file_chunks, chunk.start, {}, &FileChunk::start))
      chunks.push_back(&chunk);
  }
  std::shuffle(chunks.begin(), chunks.end(), std::minstd_rand());
  Bytes small = 0;
  size_t sampled = 0;
  const size_t most = std::min(chunks.size(), kSampledForEstimate);
  for (const Seconds end = uptime() + kTimeForEstimate; sampled < most && uptime() < end; ++sampled) {
    Chunk chunk = *chunks[sampled];
    sample_chunk(btrfs, chunk);
    small += chunk.small;
  }
  return sampled == chunks.size() ? small : share_of(small, real(chunks.size()) / real(std::max<size_t>(sampled, 1)));
}

}  // namespace tierd
