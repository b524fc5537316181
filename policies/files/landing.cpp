#include "policies/files/landing.hpp"

#include <utility>

namespace tierd {

std::optional<ServedReads> LandingCount::observe(const Layout& layout, OwnMoves own) {
  const auto earlier = std::exchange(used_on_ssds_, {});
  Bytes landed = 0;
  Bytes on_hdds = layout.data_used;
  for (const Chunk& chunk : layout.chunks) {
    if (chunk.kind != Kind::data) continue;
    const bool on_ssds = is_on_ssds(layout, chunk);
    on_hdds = minus_or_zero(on_hdds, chunk.contents.held + (on_ssds ? chunk.used : 0));
    if (!on_ssds) continue;
    used_on_ssds_[chunk.start] = chunk.used;
    if (layout.file_chunk_at(chunk.start) == nullptr)
      landed += minus_or_zero(chunk.used, earlier.contains(chunk.start) ? earlier.at(chunk.start) : 0);
  }
  const auto before = std::exchange(used_on_hdds_, on_hdds);
  if (!before) return std::nullopt;
  landed = minus_or_zero(landed, own.to_ssds);
  unrecorded_.from_ssds += landed;
  unrecorded_.all += landed + minus_or_zero(on_hdds + own.to_ssds, *before + own.to_hdds);
  return unrecorded_.all >= 4 * MiB ? std::optional(std::exchange(unrecorded_, {})) : std::nullopt;
}

}  // namespace tierd
