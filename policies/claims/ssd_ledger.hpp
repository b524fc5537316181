// The SSD space and the budget that are left, as one claim after another takes its share.
#pragma once

#include "policies/claims/claims.hpp"
#include "policies/model/allocator.hpp"

namespace tierd {

class SsdLedger {
 public:
  struct Leaver {
    Chunk* chunk;
    bool for_room;  // or else for the budget
  };

  // It begins as if no data chunk lay on the SSDs. With `clearing`, data also leaves the margin.
  SsdLedger(const Layout& layout, const Allocator& allocator, std::optional<Bytes> budget, bool clearing);

  // Gives the chunk that owner, or else makes it a leaver. `charge` is what it costs of the budget.
  ClaimLimit keep_if_it_fits(Chunk& chunk, Claim owner, Bytes charge);
  // Takes the space for one more chunk, or says why not. It stays out of the margin, so it need not leave again soon.
  // Unless it is `charged_whole`, the caller spends the budget.
  ClaimLimit add_chunk(Bytes& room, bool charged_whole);
  void spend(Bytes amount) { budget_left_ = minus_or_zero(budget_left_, amount); }

  Bytes budget_left() const { return budget_left_; }
  const std::vector<Leaver>& leavers() const { return leavers_; }
  // Why the SSDs cannot hold every copy of a data chunk, however much room they have.
  ClaimLimit obstacle_to_promotion() const;

 private:
  struct Space {
    Bytes left = 0;  // for the claims that are still to come
    Bytes unallocated = 0;
    Bytes margin = 0;
  };
  Space& space(DevId id) { return spaces_[place_of(id, layout_.devices)]; }

  const Layout& layout_;
  const bool clearing_;
  const Geometry shape_;
  const Bytes stripe_;
  Bytes budget_left_;
  std::vector<Space> spaces_;  // one for each device
  std::vector<Leaver> leavers_;
};

}  // namespace tierd
