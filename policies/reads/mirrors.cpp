#include "policies/reads/mirrors.hpp"

#include <algorithm>
#include <map>

namespace tierd {
namespace {

// Metadata is read far more often than its size would say.
constexpr double kMetadataShare = 0.2;

}  // namespace

std::vector<Mirror> mirrors_of(const Layout& layout, const std::vector<DevId>& missing) {
  PerKind<double> total;
  for (const Chunk& chunk : layout.chunks) total[chunk.kind] += real(chunk.length);
  std::map<std::vector<DevId>, double> weights;
  std::vector<DevId> copies;
  for (const Chunk& chunk : layout.chunks) {
    if (chunk.kind == Kind::system) continue;
    const Geometry shape = geometry(chunk.profile);
    const size_t width = shape.mirrored() ? shape.copies : 1;
    const double share = chunk.kind == Kind::data ? 1 - kMetadataShare : kMetadataShare;
    for (size_t first = 0; first + width <= chunk.stripes.size(); first += width) {
      copies.clear();
      for (size_t index = first; index < first + width; ++index) {
        const DevId id = chunk.stripes[index].devid;
        if (std::ranges::find(missing, id) == missing.end()) copies.push_back(id);
      }
      if (!copies.empty())
        weights[copies] += share * real(chunk.length * width) / real(chunk.stripes.size()) / total[chunk.kind];
    }
  }
  std::vector<Mirror> mirrors;
  mirrors.reserve(weights.size());
  for (const auto& [devices, weight] : weights) mirrors.push_back({devices, weight});
  return mirrors;
}

}  // namespace tierd
