// Finds how much small data each chunk has. It reads a few leaves of metadata for each, and so remembers what it found.
#include "btrfs/extents.hpp"
#include "demand/source.hpp"

namespace tierd {
namespace {

constexpr size_t kNewestSampled = 64;
constexpr size_t kSampledInTurn = 256;

class SmallSource final : public DemandSource {
 public:
  std::optional<Demand> poll(const Poll& poll) override {
    if (!poll.settings.small) return std::nullopt;
    if (!poll.facts.conditions.mixed_block_groups) take_census(poll.btrfs, poll.layout);
    return Demand{Claim::small, ForSmallChunks{}};
  }

 private:
  struct Sample {
    Bytes start = 0;
    Bytes used = 0;
    Bytes small = 0;
    Bytes small_room = 0;
  };

  // Samples the chunks that are new or likely to have changed, and some of the rest in turn.
  void take_census(const Btrfs& btrfs, Layout& layout) {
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

  std::vector<Sample> samples_;  // by start
  Bytes next_in_turn_ = 0;
};

}  // namespace

std::unique_ptr<DemandSource> small_source() { return std::make_unique<SmallSource>(); }

}  // namespace tierd
