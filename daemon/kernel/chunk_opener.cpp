#include "kernel/chunk_opener.hpp"

#include "kernel/filler.hpp"
#include "kernel/trees.hpp"

namespace tierd {

ChunkOpener::ChunkOpener(const Btrfs& btrfs, Label claim, SizeClass size_class, std::vector<DevId> wanted)
    : btrfs_(btrfs),
      claim_(claim),
      size_class_(size_class),
      wanted_(std::move(wanted)),
      plugs_(btrfs, Plugs::Access::make),
      files_{nameless_file_in(plugs_.home(), false), plugs_.new_stock_file()},
      chunks_(read_chunk_map(btrfs).chunks),
      at_outset_(chunks_) {}

void ChunkOpener::add_a_piece() {
  // Files share extents only if both have checksums or neither has, so each chunk needs an anchor of either kind.
  const size_t which = !opened_.empty() && opened_.back().runs[0].empty() ? 0 : 1;
  const Bytes length = plug_length(size_class_);
  const Bytes offset = std::exchange(ends_.at(which), ends_.at(which) + length);
  allocate(files_.at(which).get(), offset, length);
  const Chunk& chunk = chunk_holding_next(btrfs_, chunks_, last_, address_of(files_.at(which).get(), offset));

  const bool is_wanted = std::ranges::all_of(
      chunk.stripes, [&](const Stripe& stripe) { return std::ranges::count(wanted_, stripe.devid) > 0; });
  const bool is_new = !is_among(at_outset_, chunk);
  overflowed_ = !opened_.empty() && chunk.start > opened_.back().start && !(is_wanted && opens_more_);
  if (!is_wanted || !is_new || overflowed_) {
    held_elsewhere_ += length;
    made_wrong_chunk_ |= is_new && !is_wanted;
    return;
  }
  auto opened = std::ranges::find(opened_, chunk.start, &Opened::start);
  if (opened == opened_.end()) opened = opened_.insert(opened, {chunk.start, chunk.length});
  opened->unplugged -= length;
  auto& runs = opened->runs.at(which);
  if (runs.empty() || runs.back().to != offset) runs.push_back({offset, offset});
  runs.back().to += length;
}

bool ChunkOpener::last_is_full() const {
  // A copy of the superblock may split it.
  return overflowed_ || opened_.back().unplugged <= 2 * plug_length(size_class_) + MiB;
}

void ChunkOpener::keep_plugs() {
  for (const Opened& opened : opened_) {
    for (size_t which = 0; which < files_.size(); ++which) {
      for (const FileRange& run : opened.runs.at(which))
        plugs_.adopt(claim_, size_class_, which == 1, files_.at(which).get(), run);
    }
  }
}

}  // namespace tierd
