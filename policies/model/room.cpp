#include "policies/model/room.hpp"

#include <algorithm>
#include <numeric>

namespace tierd {

Bytes visible_room(const Geometry& shape, std::vector<Bytes> unallocated) {
  std::ranges::sort(unallocated);
  Bytes room = 0;
  for (size_t smallest = 0; smallest + shape.min_devices <= unallocated.size(); ++smallest) {
    const size_t width =
        shape.striped ? round_down(unallocated.size() - smallest, shape.device_multiple) : shape.min_devices;
    const Bytes layer = unallocated[smallest];
    room += layer * (width - shape.parity) / shape.copies;
    for (size_t index = smallest; index < smallest + width; ++index) unallocated[index] -= layer;
    std::sort(unallocated.begin() + static_cast<ptrdiff_t>(smallest), unallocated.end());
  }
  return room;
}

Bytes true_room(const Geometry& shape, std::vector<Bytes> unallocated) {
  if (shape.striped || !shape.mirrored()) return visible_room(shape, std::move(unallocated));
  if (unallocated.size() < shape.copies) return 0;
  // A device holds one copy at most, so the others must hold the rest however large it is.
  std::ranges::sort(unallocated, std::greater{});
  Bytes rest = std::accumulate(unallocated.begin(), unallocated.end(), Bytes{0});
  Bytes room = rest;
  for (size_t largest = 0; largest < shape.copies; ++largest) {
    room = std::min(room, rest / (shape.copies - largest));
    rest -= unallocated[largest];
  }
  return room;
}

}  // namespace tierd
