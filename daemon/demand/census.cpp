#include "demand/census.hpp"

#include <random>

#include "base/clock.hpp"
#include "btrfs/backrefs.hpp"
#include "btrfs/extents.hpp"
#include "policies/claims/appraisal.hpp"

namespace tierd {
namespace {

constexpr size_t kNewestSampled = 64;
constexpr size_t kSampledInTurn = 256;
constexpr Seconds kTimeToAppraise = 3;

class Appraiser {
 public:
  Appraiser(const Btrfs& btrfs, const FileRules& rules)
      : rules_(rules), tree_(btrfs), backrefs_(btrfs, tree_), finder_(rules, tree_) {}

  Worth appraise(const std::vector<SampledExtent>& sample) {
    return appraise_small_extents(sample, [&](Bytes address) -> std::optional<ExtentOwner> {
      const auto holders = backrefs_.readers_of(address, {});
      const auto inode = holders.empty() ? std::nullopt : tree_.inode(holders.front().file);
      if (!inode) return std::nullopt;
      return ExtentOwner{inode->size, !rules_.listed().empty() && finder_.rule_of(holders.front().file) == Rule::slow};
    });
  }

 private:
  const FileRules& rules_;
  FileTree tree_;
  Backrefs backrefs_;
  RuleFinder finder_;
};

}  // namespace

double estimate_bulk_share(const Btrfs& btrfs, const Layout& layout) {
  constexpr size_t kMostAppraised = 32;
  std::vector<const Chunk*> chunks;
  for (const Chunk& chunk : layout.chunks) {
    if (chunk.kind == Kind::data) chunks.push_back(&chunk);
  }
  std::shuffle(chunks.begin(), chunks.end(), std::minstd_rand());
  const FileRules none;
  Appraiser appraiser(btrfs, none);
  double small = 0;
  double bulk = 0;
  size_t appraised = 0;
  const Seconds end = uptime() + kTimeToAppraise;
  for (auto next = chunks.begin(); next != chunks.end() && appraised < kMostAppraised && uptime() < end; ++next) {
    Chunk chunk = **next;
    const auto sample = sample_chunk(btrfs, chunk);
    if (chunk.contents.small == 0) continue;
    ++appraised;
    small += real(chunk.contents.small);
    bulk += real(chunk.contents.small) * appraiser.appraise(sample).bulk_share;
  }
  return small > 0 ? bulk / small : 0;
}

void Census::take(const Btrfs& btrfs, Layout& layout, int held_gaps) {
  std::map<Bytes, HeldPieces> held;
  if (held_gaps >= 0) count_pieces(btrfs, held_gaps, layout.chunks, false, held);
  const RoomFiles room(btrfs);
  for (const auto part : {RoomFiles::Part::anchors, RoomFiles::Part::gaps}) {
    if (const Fd file = room.open(part))
      count_pieces(btrfs, file.get(), layout.chunks, part == RoomFiles::Part::anchors, held);
  }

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
    const HeldPieces pieces = held.contains(chunk.start) ? held.at(chunk.start) : HeldPieces{};
    // Moves and writes count on the room in those on the SSDs.
    const bool has_room = known && last->contents.room > 0 && is_on_ssds(layout, chunk);
    if (!known || in_turn || has_room || chunk.start >= newest_from) {
      sample_chunk(btrfs, chunk, layout.size_classes);
      discount(chunk, pieces);
    } else {
      std::tie(chunk.used, chunk.contents) = std::pair(last->used, last->contents);
      chunk.contents.held = pieces.bytes.total();
      chunk.contents.is_anchored = pieces.has_anchor;
    }
    samples.push_back({chunk.start, chunk.used, chunk.contents});
  }
  samples_ = std::move(samples);
  recall_appraisals(layout);
}

void Census::recall_appraisals(Layout& layout) {
  std::erase_if(appraisals_, [&](const auto& entry) {
    const Chunk* chunk = layout.chunk_at(entry.first);
    return chunk == nullptr ||
           std::max(chunk->used, entry.second.used) - std::min(chunk->used, entry.second.used) > chunk->used / 8;
  });
  for (const auto& [start, appraisal] : appraisals_) {
    Worth& worth = std::ranges::lower_bound(layout.chunks, start, {}, &Chunk::start)->worth;
    worth.small_files = appraisal.worth.small_files;
    worth.doubt = appraisal.worth.doubt;
    worth.slow_share = appraisal.worth.slow_share;
  }
}

bool Census::appraise(const Btrfs& btrfs, Layout& layout, const FileRules& rules,
                      const std::function<bool()>& stopping) {
  if (std::exchange(appraised_under_, rules) != rules) appraisals_.clear();
  std::vector<const Chunk*> waiting;
  for (const Chunk& chunk : layout.chunks) {
    if (chunk.contents.small > 0 && !appraisals_.contains(chunk.start) && layout.file_chunk_at(chunk.start) == nullptr)
      waiting.push_back(&chunk);
  }
  std::stable_partition(waiting.begin(), waiting.end(), [&](const Chunk* chunk) { return is_on_ssds(layout, *chunk); });
  Appraiser appraiser(btrfs, rules);
  size_t done = 0;
  for (const Seconds end = uptime() + kTimeToAppraise; done < waiting.size() && uptime() < end && !stopping(); ++done) {
    Chunk chunk = *waiting[done];
    appraisals_[chunk.start] = {waiting[done]->used, appraiser.appraise(sample_chunk(btrfs, chunk))};
  }
  has_more_ = done < waiting.size();
  recall_appraisals(layout);
  return done > 0;
}

}  // namespace tierd
