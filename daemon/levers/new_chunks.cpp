#include "levers/new_chunks.hpp"

#include "base/clock.hpp"
#include "btrfs/trees.hpp"
#include "levers/reserve_obstacles.hpp"
#include "levers/space_hold.hpp"

namespace tierd {
namespace {

// A commit that overtook the worker has put the extents in the tree.
void refresh_if_overtaken(const Btrfs& btrfs, const Chunk& chunk) {
  constexpr size_t kMostItemsInNewChunk = 256;
  const ExtentTally tally = tally_extents(btrfs, chunk, kMostItemsInNewChunk);
  if (tally.is_whole && tally.used > recorded_usage(btrfs, chunk).value_or(tally.used))
    refresh_item(btrfs, chunk, tally);
}

}  // namespace

std::vector<Chunk> await_new_chunks(const Btrfs& btrfs, Bytes address) {
  auto chunks = read_chunk_map(btrfs).chunks;
  // A chunk whose item did not fit in the chunk tree at first is added with its block group's.
  const Seconds give_up_at = uptime() + tunables::kWaitForChunkItems;
  for (bool last_try = false; chunk_holding(chunks, address) == nullptr && !last_try;) {
    last_try = uptime() >= give_up_at;
    last_try ? btrfs.commit() : sleep_for(tunables::kNewChunkInterval);
    chunks = read_chunk_map(btrfs).chunks;
  }
  await_item(btrfs, chunks.back());
  if (const Chunk* chunk = chunk_holding(chunks, address); chunk != nullptr && await_item(btrfs, *chunk))
    refresh_if_overtaken(btrfs, *chunk);
  return chunks;
}

const Chunk& chunk_holding_new(const Btrfs& btrfs, std::vector<Chunk>& chunks, Bytes address) {
  const Chunk* known = chunk_holding(chunks, address);
  // One that was deleted and made again in the same place shows only by its missing item.
  if (known != nullptr && is_in_chunk_map(btrfs, *known) && recorded_usage(btrfs, *known)) return *known;
  chunks = await_new_chunks(btrfs, address);
  if (const Chunk* chunk = chunk_holding(chunks, address)) return *chunk;
  throw Error("the kernel allocated space at " + std::to_string(address) + ", outside every chunk");
}

// find_free_extent() takes the oldest group of the right class that has room, so long pieces pass the most gaps by.
bool refresh_item(const Btrfs& btrfs, const Chunk& chunk, const ExtentTally& tally) try {
  const SizeClass size_class = size_class_of(tally.first_length);
  // A copy of the superblock may split the gap.
  const Bytes length = std::min(longest_extent(size_class), round_down(tally.longest_gap / 2, kStripeUnit));
  if (chunk.kind != Kind::data || length == 0 || size_class_of(length) != size_class) return false;
  if (const auto obstacle = obstacle_to_reserve(btrfs, ""); obstacle && obstacle->code == BlockerCode::quota_limit)
    return false;
  {
    const Bytes cap = std::min(tunables::kMostHeldToMend, btrfs.free_space() / 8);
    SpaceHold hold(btrfs, nameless_file(btrfs), limits_for(btrfs, 0, cap, [] { return false; }));
    Bytes address = 0;
    while (address < chunk.start && hold.take_blindly({hold.end(), hold.end() + length}))
      address = address_of(hold.fd(), hold.end() - length);
    if (address - chunk.start >= chunk.length) return false;
    btrfs.commit();
  }
  btrfs.commit();  // freed extents are usable only after a commit
  return true;
} catch (const Error&) {
  return false;  // the audit has another way, and tells if that fails too
}

}  // namespace tierd
