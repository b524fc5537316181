// The SSD space and the budget that are left, as one claim after another takes its share.
#pragma once

#include <memory>
#include <set>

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
  SsdLedger(Layout& layout, const Allocator& allocator, std::optional<Bytes> budget, bool clearing);
  // A copy that changes no chunk.
  SsdLedger trial() const;

  // Gives the chunk that owner, or else makes it a leaver. `charge` is what it costs of the budget.
  ClaimLimit keep_if_it_fits(Chunk& chunk, Claim owner, Bytes charge);
  // Makes a leaver of one that was kept whole, or of one that has not been asked about.
  void give_up(Chunk& chunk);
  // Takes the space for one more chunk, or says why not. It stays out of the margin, so it need not leave again soon.
  // Unless it is `charged_whole`, the caller spends the budget.
  ClaimLimit add_chunk(Bytes& room, bool charged_whole);
  void spend(Bytes amount) { budget_left_ = minus_or_zero(budget_left_, amount); }

  // For all of it or for none: in the chunks kept so far, then in others on the SSDs, and then in new ones.
  // `keep_back` must be left for others afterwards.
  ClaimLimit take_room(Claim owner, const BytesByClass& needed, Bytes keep_back = 0);
  // As much as can be had of that amount, to which what earlier claims keep open counts.
  ClaimLimit keep_open(Claim owner, SizeClass size_class, Bytes amount);
  void add_room(SizeClass size_class, Bytes amount) { room_[size_class] += amount; }

  const BytesByClass& kept_open() const { return kept_open_; }
  Bytes budget_left() const { return budget_left_; }
  Bytes capacity() const;  // for more chunks
  Bytes chunk_length() const;
  const std::vector<Leaver>& leavers() const { return *leavers_; }
  bool is_undecided(const Chunk& chunk) const { return chunk.target == Tier::hdd && !leaving_->contains(chunk.start); }
  // Why the SSDs cannot hold every copy of a data chunk, however much room they have.
  ClaimLimit obstacle_to_promotion() const;

 private:
  struct Space {
    Bytes left = 0;  // for the claims that are still to come
    Bytes unallocated = 0;
    Bytes margin = 0;
  };
  Space& space(DevId id) { return spaces_[place_of(id, layout_->devices)]; }
  ClaimLimit keep(Chunk& chunk, Claim owner, Bytes charge);
  void add_leaver(Chunk& chunk, bool for_room);
  ClaimLimit grow_room(Claim owner, SizeClass size_class, Bytes amount);

  const Layout* layout_;
  bool clearing_;
  bool is_trial_ = false;
  Geometry shape_;
  Bytes stripe_;
  Bytes budget_left_;
  std::vector<Space> spaces_;  // one for each device
  BytesByClass room_;          // in the chunks that are kept or added, and not yet spoken for
  BytesByClass kept_open_;
  ByClass<size_t> next_roomy_;

  // A trial shares these, and changes none.
  std::shared_ptr<ByClass<std::vector<Chunk*>>> roomy_ =
      std::make_shared<ByClass<std::vector<Chunk*>>>();  // roomiest first
  std::shared_ptr<std::vector<Leaver>> leavers_ = std::make_shared<std::vector<Leaver>>();
  std::shared_ptr<std::set<Bytes>> leaving_ = std::make_shared<std::set<Bytes>>();
};

}  // namespace tierd
