#include "policies/claims/file_claims.hpp"

#include <algorithm>

#include "policies/core/tunables.hpp"

namespace tierd {
namespace {

void keep_file_chunks(Layout& layout, SsdLedger& ledger, Claim owner, FileClaim& claim) {
  if (ledger.budget_left() == 0) return;
  const Bytes budget = ledger.budget_left();
  const Bytes tolerance =
      std::max(tunables::kLeastBudgetTolerance, share_of(budget / 2, 2 * tunables::kBudgetTolerance));
  for (const FileChunk& entry : layout.file_chunks) {
    Chunk& chunk = *std::ranges::lower_bound(layout.chunks, entry.start, {}, &Chunk::start);
    if (entry.claim != owner || !ledger.is_undecided(chunk) || !is_on_ssds(layout, chunk)) continue;
    const bool tolerated = minus_or_zero(claim.held + entry.held, budget) <= tolerance;
    const Bytes charge = tolerated ? std::min(entry.held, ledger.budget_left()) : entry.held;
    if (ledger.keep_if_it_fits(chunk, owner, charge) != ClaimLimit::none) continue;
    claim.held += entry.held;
    claim.room[entry.size_class] += entry.room;
  }
}

void note_losers(const Contest& contest, FileClaim& claim) {
  for (const auto& [chunk, limit] : contest.losers()) {
    claim.why_unserved = limit;
    if (limit != ClaimLimit::daily_writes) {
      claim.unserved.push_back(chunk->start);
    } else {
      claim.left += chunk->worth.named - chunk->worth.copyable;
      claim.limit = limit;
    }
  }
}

// A sparse chunk moves only if the rest of the files can still follow as copies. Returns the copies that remain.
BytesByClass relocate_named(Arena& arena, BytesByClass copies, FileClaim& claim) {
  Contest contest(arena, Claim::fast, [](const Chunk&) { return true; });
  Bytes rest = copies.total();
  for (const Chunk* chunk : contest.candidates()) rest += chunk->worth.named - chunk->worth.copyable;
  size_t counted = 0;
  contest.promote([&](const Chunk& chunk) {
    for (; counted < contest.winners().size(); ++counted)
      rest = minus_or_zero(rest, contest.winners()[counted]->worth.named);
    return real(chunk.worth.named) >= tunables::kEnoughOfAChunk * real(chunk.used)
               ? 0
               : minus_or_zero(rest, chunk.worth.named);
  });
  for (const Chunk* chunk : contest.residents()) claim.relocated += std::min(chunk->worth.named, chunk->used);
  for (const Chunk* chunk : contest.winners()) {
    const Bytes named = std::min(chunk->worth.named, chunk->used);
    claim.relocating += named;
    claim.passengers += chunk->used - named;
    Bytes along = chunk->worth.copyable;
    for (const SizeClass size_class :
         {chunk->is_mostly_small() ? SizeClass::small : SizeClass::medium, SizeClass::medium, SizeClass::small}) {
      const Bytes spared = std::min(along, copies[size_class]);
      copies[size_class] -= spared;
      along -= spared;
    }
  }
  note_losers(contest, claim);
  return copies;
}

void grant_copies(Arena& arena, const BytesByClass& wanted, FileClaim& result) {
  SsdLedger& ledger = arena.ledger;
  Bytes& writes_left = arena.writes_left;
  const bool possible = ledger.obstacle_to_promotion() == ClaimLimit::none;
  // Small extents gain the most for each byte.
  for (const SizeClass size_class : kCopyClasses) {
    Bytes share = possible ? wanted[size_class] : 0;
    const auto limit_to = [&](Bytes most, ClaimLimit why) {
      if (share <= most) return;
      share = most < tunables::kLeastUsefulRoom ? 0 : most;
      result.limit = why;
    };
    limit_to(ledger.budget_left(), ClaimLimit::budget);
    limit_to(writes_left, ClaimLimit::daily_writes);
    Bytes room = result.room[size_class];
    while (room < share && ledger.add_chunk(room, false) == ClaimLimit::none) continue;
    limit_to(room, ClaimLimit::ssd_space);
    result.granted[size_class] = share;
    ledger.spend(share);
    writes_left -= share;
  }
  result.left += wanted.total() - result.granted.total();
}

}  // namespace

FileClaim settle_file_claim(Arena& arena, const Demand& demand, const ForFiles& files) {
  FileClaim result{demand.configured};
  result.keeps_plugs &= !files.are_live;
  keep_file_chunks(arena.layout, arena.ledger, demand.claim, result);
  if (demand.configured || files.copies.total() > 0) result.limit = arena.ledger.obstacle_to_promotion();
  if (demand.claim == Claim::fast) {
    grant_copies(arena, relocate_named(arena, files.copies, result), result);
    return result;
  }
  // A chunk that is there already may stay with far less heat than would bring it there.
  Contest contest(arena, Claim::hot, [&](const Chunk& chunk) {
    return double{chunk.worth.seeks} * (is_on_ssds(arena.layout, chunk) ? 8 : 1) >=
           real(chunk.used) / real(tunables::kBytesPerSeek);
  });
  grant_copies(arena, files.copies, result);
  contest.promote();
  contest.swap_the_worst();
  for (const Chunk* chunk : contest.residents()) result.relocated += chunk->used;
  for (const Chunk* chunk : contest.winners()) result.relocating += chunk->used;
  if (!contest.losers().empty()) result.why_unserved = contest.losers().front().limit;
  return result;
}

bool may_leave_whole(const Chunk& chunk, Bytes demoted, Bytes named, bool small_is_on) {
  const Bytes claimed = small_is_on && chunk.is_mostly_small() ? chunk.used : named;
  return real(demoted + tunables::kLeastUsefulRoom) >= tunables::kEnoughOfAChunk * real(claimed);
}

}  // namespace tierd
