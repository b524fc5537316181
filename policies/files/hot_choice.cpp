#include "policies/files/hot_choice.hpp"

#include <cmath>

#include "policies/core/tunables.hpp"

namespace tierd {
namespace {

// Whether the difference is more than a small sample would show by chance.
bool is_clearly_hotter(const Candidate& one, const Candidate& other) {
  const double doubt = 1 + 2 / std::sqrt(std::max(one.heat.rereads, 1.0));
  return one.seeks_per_byte() > std::max(tunables::kHeatToDisplace, 1.5 * doubt) * other.seeks_per_byte();
}

}  // namespace

bool Candidate::is_worth_promoting() const {
  const Bytes size = bytes.on_hdds.total();
  return bytes.eligible && !rests && size > 0 && heat.is_reread() &&
         heat.seeks >= real(size) / real(tunables::kBytesPerSeek);
}

BytesByClass worth_promoting(const std::vector<Candidate>& candidates) {
  BytesByClass total;
  for (const Candidate& candidate : candidates) {
    if (candidate.is_worth_promoting()) total.add(candidate.bytes.on_hdds);
  }
  return total;
}

Bytes refused_heat(const std::vector<Candidate>& candidates) {
  Bytes total = 0;
  for (Candidate candidate : candidates) {
    candidate.bytes.on_hdds = {{0, candidate.bytes.refused}};
    candidate.rests = false;
    if (candidate.is_worth_promoting()) total += candidate.bytes.refused;
  }
  return total;
}

void add_heat_to_chunks(Layout& layout, const std::vector<Candidate>& candidates) {
  for (Chunk& chunk : layout.chunks) chunk.worth.seeks = 0;
  for (const Candidate& candidate : candidates) {
    const RegionBytes& bytes = candidate.bytes;
    if (!bytes.eligible || !candidate.heat.is_reread()) continue;
    Bytes all = bytes.on_hdds.total() + bytes.promoted;
    for (const auto& [start, amount] : bytes.by_chunk) all += amount;
    for (const auto& [start, amount] : bytes.by_chunk) {
      const auto chunk = std::ranges::lower_bound(layout.chunks, start, {}, &Chunk::start);
      if (chunk != layout.chunks.end() && chunk->start == start)
        chunk->worth.seeks += static_cast<float>(candidate.heat.seeks * real(amount) / real(all + 1));
    }
  }
}

HotChoice choose_hot(std::vector<Candidate> candidates, const FileClaim& claim, Bytes writes_left, Seconds now) {
  std::ranges::stable_sort(candidates, std::greater{}, &Candidate::seeks_per_byte);
  HotChoice choice;
  std::vector<const Candidate*> kept;  // hottest first
  Bytes claimed = 0;
  for (const Candidate& candidate : candidates) {
    if (candidate.bytes.promoted == 0) continue;
    // What cannot be demoted leaves with its chunk, once that is mostly unclaimed.
    claimed += candidate.has_lost_its_claim(now) ? candidate.bytes.demotable : candidate.bytes.promoted;
    if (candidate.rests || candidate.bytes.demotable == 0) continue;
    if (candidate.has_lost_its_claim(now)) {
      choice.demote.push_back(candidate);
    } else {
      kept.push_back(&candidate);
    }
  }
  const bool mostly_claimed = real(claimed) >= (1 - tunables::kMostUnclaimedShare) * real(claim.held);
  const bool lacks_room = claim.limit == ClaimLimit::budget || claim.limit == ClaimLimit::ssd_space;

  Bytes room = claim.granted.total();
  // Room that is too little for the next region, or that is being cleared, counts towards it.
  Bytes cleared = 0;
  for (const Candidate& leaving : choice.demote) cleared += leaving.bytes.demotable;
  for (const Candidate& candidate : candidates) {
    const Bytes size = candidate.bytes.on_hdds.total();
    if (!candidate.is_worth_promoting() || size > writes_left) continue;
    const bool has_entry = kept.size() + choice.promote.size() < tunables::kMostHeatRegions / 2;
    if (has_entry && size <= room) {
      room -= size;
      choice.promote.push_back(candidate);
      writes_left -= size;
      continue;
    }
    if (has_entry && !lacks_room) continue;
    choice.crowded |= !mostly_claimed;
    if (!mostly_claimed) continue;

    Bytes found = cleared + (has_entry ? room : 0);
    auto first_to_leave = kept.end();
    for (; found < size && first_to_leave != kept.begin() && is_clearly_hotter(candidate, *first_to_leave[-1]);
         --first_to_leave)
      found += first_to_leave[-1]->bytes.demotable;
    if (found < size) continue;
    std::for_each(first_to_leave, kept.end(), [&](const Candidate* leaving) { choice.demote.push_back(*leaving); });
    kept.erase(first_to_leave, kept.end());
    room = 0;
    cleared = found - size;
    writes_left -= size;
  }
  return choice;
}

std::vector<Bytes> garbage_chunks(const Layout& layout, Claim claim, const std::map<Bytes, Bytes>& claimed) {
  std::vector<Bytes> garbage;
  for (const FileChunk& chunk : layout.file_chunks) {
    const Bytes unclaimed = minus_or_zero(chunk.held, claimed.contains(chunk.start) ? claimed.at(chunk.start) : 0);
    if (chunk.claim == claim &&
        unclaimed > std::max(tunables::kLeastUsefulRoom, share_of(chunk.held, tunables::kMostUnclaimedShare)))
      garbage.push_back(chunk.start);
  }
  return garbage;
}

}  // namespace tierd
