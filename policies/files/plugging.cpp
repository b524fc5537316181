#include "policies/files/plugging.hpp"

#include <utility>

#include "policies/core/tunables.hpp"

namespace tierd {
namespace {

// The floor may be where snapper begins to delete, and the daemon looks only once in each interval.
constexpr Bytes kReleaseMargin = 2 * GiB;
constexpr Bytes kPlugMargin = 4 * kReleaseMargin;
constexpr Bytes kWorthPlugging = 32 * MiB;

}  // namespace

void ChunkExperience::correct(std::vector<FileChunk>& chunks) {
  for (FileChunk& chunk : chunks) {
    const auto useless = useless_gaps_.find(chunk.start);
    if (useless == useless_gaps_.end()) continue;
    useless->second = std::min(useless->second, minus_or_zero(chunk.room, chunk.releasable));
    chunk.room -= useless->second;
    if (chunk.room < tunables::kLeastUsefulRoom) chunk.room = 0;
  }
}

bool is_short_of_space(Bytes free, Bytes floor) { return free < std::max(floor + kReleaseMargin, tunables::kMinFree); }

bool may_plug(Bytes amount, Bytes free_above_floor) { return free_above_floor >= amount + kPlugMargin; }

std::vector<FileChunk> chunks_to_plug(const Layout& layout, const Claims& claims, Bytes free_above_floor,
                                      std::map<Bytes, Bytes>& left_open) {
  std::vector<FileChunk> chunks;
  const auto earlier = std::exchange(left_open, {});
  for (const FileChunk& entry : layout.file_chunks) {
    const Bytes left = left_open[entry.start] =
        earlier.contains(entry.start) ? std::min(earlier.at(entry.start), entry.open_room()) : 0;
    const bool is_claimed = claims[entry.claim].keeps_plugs;
    if (!is_claimed || layout.chunk_at(entry.start)->owner != entry.claim ||
        entry.open_room() < left + kWorthPlugging || !may_plug(entry.open_room(), free_above_floor))
      continue;
    free_above_floor -= entry.open_room();
    chunks.push_back(entry);
  }
  return chunks;
}

}  // namespace tierd
