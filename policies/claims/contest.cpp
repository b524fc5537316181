#include "policies/claims/contest.hpp"

#include <algorithm>
#include <tuple>

namespace tierd {
namespace {

double doubt_of(Claim claim, const Chunk& chunk) { return claim == Claim::small ? chunk.worth.doubt : 0; }

}  // namespace

double worth_to(Claim claim, const Chunk& chunk) {
  const Worth& worth = chunk.worth;
  if (claim == Claim::fast) return real(worth.named);
  if (claim == Claim::hot) return worth.seeks;
  return worth.small_files + worth.seeks +
         (1 - worth.slow_share) * real(chunk.contents.small) / real(tunables::kBulkPerSmallFile);
}

ByClass<bool> classes_with_too_many_gaps(const Layout& layout, Bytes free_above_floor) {
  BytesByClass bytes;
  BytesByClass counts;
  for (const Chunk& chunk : layout.chunks) {
    if (!chunk.contents.size_class || is_on_ssds(layout, chunk)) continue;
    bytes[*chunk.contents.size_class] += chunk.contents.gaps;
    counts[*chunk.contents.size_class] += chunk.contents.gap_count;
  }
  ByClass<bool> too_many;
  for (const SizeClass size_class : kSizeClasses)
    too_many[size_class] = bytes[size_class] > free_above_floor || counts[size_class] > tunables::kMostGapsHeld;
  return too_many;
}

Contest::Contest(Arena& arena, Claim claim, const std::function<bool(const Chunk&)>& takes_part)
    : arena_(arena), claim_(claim), obstacle_(arena.ledger.obstacle_to_promotion()) {
  std::vector<Chunk*> on_ssds;
  for (Chunk& chunk : arena.layout.chunks) {
    if (chunk.kind != Kind::data || worth_to(claim, chunk) <= 0 || !arena.ledger.is_undecided(chunk) ||
        arena.layout.file_chunk_at(chunk.start) != nullptr || !takes_part(chunk))
      continue;
    const auto keeps_data = [&](const Stripe& stripe) { return arena.layout.device(stripe.devid).keeps_data; };
    (std::ranges::all_of(chunk.stripes, keeps_data) ? on_ssds : candidates_).push_back(&chunk);
  }
  std::ranges::stable_sort(on_ssds, std::greater{}, [&](const Chunk* chunk) { return worth_to(claim, *chunk); });
  for (Chunk* chunk : on_ssds) {
    const ClaimLimit limit = arena.ledger.keep_if_it_fits(*chunk, claim, chunk->length);
    limit == ClaimLimit::none ? residents_.push_back(chunk) : evicted_.push_back({chunk, limit});
  }
  // Of those that are worth alike for their size, the fullest gain the most for each move.
  std::ranges::sort(candidates_, {}, [&](const Chunk* chunk) {
    const Bytes size = claim == Claim::small ? chunk->contents.small : chunk->used;
    return std::tuple(static_cast<float>(worth_to(claim, *chunk) / real(size + 1)), size, chunk->start);
  });
}

BytesByClass Contest::payload_of(const Chunk& chunk) const {
  return claim_ == Claim::small ? BytesByClass{{chunk.contents.small}} : payload_by_class(arena_.layout, chunk);
}

ClaimLimit Contest::admit(SsdLedger& ledger, const Chunk& chunk, Bytes writes_left, Bytes keep_back) const {
  if (obstacle_ != ClaimLimit::none) return obstacle_;
  const BytesByClass payload = payload_of(chunk);
  if (std::ranges::any_of(kSizeClasses, [&](SizeClass c) { return payload[c] > 0 && arena_.has_too_many_gaps[c]; }))
    return ClaimLimit::gaps;
  if (payload.total() <= writes_left) return ledger.take_room(claim_, payload, keep_back);
  const ClaimLimit limit = ledger.trial().take_room(claim_, payload, keep_back);
  return limit == ClaimLimit::none ? ClaimLimit::daily_writes : limit;
}

void Contest::declare_winner(Chunk& chunk) {
  chunk.owner = claim_;
  chunk.target = Tier::ssd;
  chunk.is_steered = true;
  winners_.push_back(&chunk);
  if (claim_ != Claim::small) arena_.writes_left = minus_or_zero(arena_.writes_left, chunk.used);
}

void Contest::promote(const std::function<Bytes(const Chunk&)>& keep_back, size_t most) {
  // The first move of small data is a migration, as that of the metadata is.
  const auto writes_left = [&] { return claim_ == Claim::small ? ~Bytes{0} : arena_.writes_left; };
  for (; !candidates_.empty() && winners_.size() < most; candidates_.pop_back()) {
    Chunk& chunk = *candidates_.back();
    const ClaimLimit limit = admit(arena_.ledger, chunk, writes_left(), keep_back ? keep_back(chunk) : 0);
    limit == ClaimLimit::none ? declare_winner(chunk) : losers_.push_back({&chunk, limit});
  }
}

// One that new writes are filling has not had its chance yet.
std::vector<Chunk*>::iterator Contest::worst() {
  const auto roomiest =
      std::ranges::max_element(residents_, {}, [](const Chunk* chunk) { return chunk->contents.room; });
  for (auto resident = residents_.end(); resident != residents_.begin();) {
    const Chunk& chunk = **--resident;
    const bool is_filling =
        resident == roomiest && chunk.contents.room >= share_of(chunk.length, tunables::kLeastOpenRoom);
    if (claim_ != Claim::small || !is_filling || arena_.ledger.kept_open()[SizeClass::small] == 0) return resident;
  }
  return residents_.end();
}

bool Contest::evict_the_worst() {
  const auto leaver = worst();
  if (leaver == residents_.end() || !arena_.may_displace || arena_.writes_left < (*leaver)->length) return false;
  arena_.ledger.give_up(**leaver);
  evicted_.push_back(
      {*leaver, arena_.ledger.budget_left() < 2 * (*leaver)->length ? ClaimLimit::budget : ClaimLimit::ssd_space});
  residents_.erase(leaver);
  return true;
}

void Contest::swap_the_worst() {
  const auto leaver = worst();
  // What is on its way may take the room that a swap counts on.
  if (leaver == residents_.end() || losers_.empty() || !winners_.empty() || !evicted_.empty()) return;
  const Chunk& loser = **leaver;
  if (claim_ == Claim::small && loser.worth.doubt == 0) return;
  SsdLedger trial = arena_.ledger.trial();
  trial.give_up(**leaver);
  std::vector<Chunk*> better;
  double gain = 0;
  Bytes writes_left = arena_.writes_left;
  for (const Loser& candidate : losers_) {
    if (admit(trial, *candidate.chunk, writes_left, 0) != ClaimLimit::none) continue;
    better.push_back(candidate.chunk);
    writes_left -= payload_of(*candidate.chunk).total();
    gain += std::max(0.0, worth_to(claim_, *candidate.chunk) - doubt_of(claim_, *candidate.chunk));
  }
  if (gain <= tunables::kWorthToDisplace * (worth_to(claim_, loser) + doubt_of(claim_, loser)) || !evict_the_worst())
    return;
  for (Chunk* chunk : better) {
    if (admit(arena_.ledger, *chunk, ~Bytes{0}, 0) == ClaimLimit::none) declare_winner(*chunk);
  }
  std::erase_if(losers_, [](const Loser& entry) { return entry.chunk->target == Tier::ssd; });
}

}  // namespace tierd
