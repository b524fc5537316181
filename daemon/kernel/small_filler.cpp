#include "kernel/small_filler.hpp"

#include <algorithm>

#include "kernel/filler.hpp"
#include "kernel/trees.hpp"
#include "policies/core/tunables.hpp"

namespace tierd {

using tunables::kSmallExtent;

SmallFiller::SmallFiller(const Btrfs& btrfs, const Chunk& moving, std::vector<DevId> wanted)
    : btrfs_(btrfs),
      moving_(moving),
      wanted_(std::move(wanted)),
      file_(nameless_file(btrfs)),
      chunks_(read_chunk_map(btrfs).chunks),
      at_outset_(chunks_) {}

void SmallFiller::add_a_piece() {
  const Bytes offset = kept_.size() * kSmallExtent;
  allocate(file_.get(), offset, kSmallExtent);
  const Chunk& chunk = chunk_holding_next(btrfs_, chunks_, last_, address_of(file_.get(), offset));
  const bool is_new = !is_among(at_outset_, chunk);
  const bool is_wanted = std::ranges::all_of(
      chunk.stripes, [&](const Stripe& stripe) { return std::ranges::count(wanted_, stripe.devid) > 0; });
  if (chunk.start == moving_.start && !is_new) {
    kept_.push_back(false);
  } else if (!is_wanted) {
    kept_.push_back(true);
    plugged_ += kSmallExtent;
    made_wrong_chunk_ |= is_new;
  } else if (is_new && anchored_.insert(chunk.start).second) {
    kept_.push_back(true);
    room_ += chunk.length;
  } else {
    kept_.push_back(false);
    room_ += is_new ? 0 : kSmallExtent;
  }
}

void SmallFiller::keep_only_plugs() {
  const auto offset_of = [&](auto piece) { return static_cast<Bytes>(piece - kept_.begin()) * kSmallExtent; };
  for (auto from = kept_.begin(); (from = std::find(from, kept_.end(), false)) != kept_.end();) {
    const auto to = std::find(from, kept_.end(), true);
    punch(file_.get(), offset_of(from), offset_of(to));
    freed_ += offset_of(to) - offset_of(from);
    from = to;
  }
}

Bytes SmallFiller::held() const { return kept_.size() * kSmallExtent - freed_; }

}  // namespace tierd
