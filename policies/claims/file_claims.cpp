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
    if (entry.claim != owner || chunk.target != Tier::hdd || !is_on_ssds(layout, chunk)) continue;
    const bool tolerated = minus_or_zero(claim.held + entry.held, budget) <= tolerance;
    const Bytes charge = tolerated ? std::min(entry.held, ledger.budget_left()) : entry.held;
    if (ledger.keep_if_it_fits(chunk, owner, charge) != ClaimLimit::none) continue;
    claim.held += entry.held;
    claim.room[entry.size_class] += entry.room;
  }
}

}  // namespace

FileClaim settle_file_claim(Layout& layout, SsdLedger& ledger, const Demand& demand, const BytesByClass& wanted,
                            Bytes& writes_left) {
  FileClaim result{demand.configured};
  keep_file_chunks(layout, ledger, demand.claim, result);
  if (demand.configured || wanted.total() > 0) result.limit = ledger.obstacle_to_promotion();
  if (wanted.total() == 0) return result;

  const bool possible = result.limit == ClaimLimit::none;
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
  result.left = wanted.total() - result.granted.total();
  return result;
}

}  // namespace tierd
