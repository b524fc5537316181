// The data chunks compete for SSD space by what they are worth to one claim.
#pragma once

#include <functional>
#include <vector>

#include "policies/claims/ssd_ledger.hpp"

namespace tierd {

// In bytes for `fast`, in seeks for `hot`, and for `small` in files, to each of which a seek is equal.
double worth_to(Claim claim, const Chunk& chunk);

// Why no chunk of some size class may move to the SSDs: its extents would end in the gaps on the HDDs.
ByClass<bool> classes_with_too_many_gaps(const Layout& layout, Bytes free_above_floor);

// What the claims share while they are settled.
struct Arena {
  Layout& layout;
  SsdLedger& ledger;
  Bytes writes_left;
  bool may_displace;  // the HDDs have room for what would leave
  ByClass<bool> has_too_many_gaps;
};

class Contest {
 public:
  struct Loser {
    Chunk* chunk;
    ClaimLimit limit;
  };

  // Keeps the best of the claim's chunks that are on the SSDs.
  Contest(Arena& arena, Claim claim, const std::function<bool(const Chunk&)>& takes_part);

  // Sends the best of the others there. While only sparse ones are left, `keep_back` says what must stay free beside
  // each.
  void promote(const std::function<Bytes(const Chunk&)>& keep_back = nullptr, size_t most = ~size_t{0});
  // Lets the worst one leave if far better ones would take its place.
  void swap_the_worst();
  // False if there is none to spare.
  bool evict_the_worst();

  const std::vector<Chunk*>& residents() const { return residents_; }
  const std::vector<Chunk*>& candidates() const { return candidates_; }
  const std::vector<Chunk*>& winners() const { return winners_; }
  const std::vector<Loser>& losers() const { return losers_; }
  const std::vector<Loser>& evicted() const { return evicted_; }

 private:
  BytesByClass payload_of(const Chunk& chunk) const;
  ClaimLimit admit(SsdLedger& ledger, const Chunk& chunk, Bytes writes_left, Bytes keep_back) const;
  void declare_winner(Chunk& chunk);
  std::vector<Chunk*>::iterator worst();

  Arena& arena_;
  const Claim claim_;
  const ClaimLimit obstacle_;
  std::vector<Chunk*> residents_;
  std::vector<Chunk*> candidates_;  // the best last
  std::vector<Chunk*> winners_;
  std::vector<Loser> losers_;  // the best first
  std::vector<Loser> evicted_;
};

}  // namespace tierd
