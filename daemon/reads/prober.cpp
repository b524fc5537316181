#include "reads/prober.hpp"

#include <thread>

#include "btrfs/disk_stats.hpp"

namespace tierd {

bool Prober::probe(const Survey& survey, DevId id) {
  auto& outstanding = outstanding_[id];
  const auto member = std::ranges::find(survey.members, id, &Member::id);
  if ((outstanding && *outstanding) || member == survey.members.end() || !member->block || !survey.layout) return false;
  // Somewhere inside a chunk, so that the disk must seek, and to where there is something to read.
  Bytes offset = 0;
  size_t seen = 0;
  for (const Chunk& chunk : survey.layout->chunks) {
    for (const Stripe& stripe : chunk.stripes) {
      if (stripe.devid == id && random_() % ++seen == 0) offset = stripe.offset + random_() % chunk.stripe_length();
    }
  }
  outstanding = std::make_shared<std::atomic<bool>>(true);
  std::thread([outstanding, block = *member->block, path = member->path, offset] {
    read_one_block(block, path, offset);
    *outstanding = false;
  }).detach();
  return true;
}

}  // namespace tierd
