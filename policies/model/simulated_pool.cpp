#include "policies/model/simulated_pool.hpp"

#include <algorithm>

#include "policies/model/room.hpp"

namespace tierd {

Bytes SimulatedPool::visible_free() const {
  return free_inside[Kind::data] + visible_room(allocator.shape(Kind::data), allocator.unallocated_for(Kind::data));
}

Bytes SimulatedPool::metadata_free() const {
  return free_inside[Kind::metadata] +
         true_room(allocator.shape(Kind::metadata), allocator.unallocated_for(Kind::metadata));
}

Bytes SimulatedPool::metadata_free_needed() const {
  return (2 + layout->devices.size()) * allocator.stripe_size(Kind::metadata);
}

std::optional<Obstacle> SimulatedPool::danger(std::optional<Floor> floor) const {
  if (metadata_free() < metadata_free_needed()) return Obstacle::metadata_free;
  if (floor && visible_free() < floor->free) return Obstacle::free_space_floor;
  if (floor && allocator.total_size() < floor->total_size) return Obstacle::size_floor;
  return std::nullopt;
}

void SimulatedPool::fence_down(DevId id, Bytes level, std::vector<Fence>& fences) {
  const Bytes excess = minus_or_zero(allocator.unallocated(id), level);
  const Bytes from = allocator.size(id);
  const Bytes to = std::max({round_down(from - excess, MiB), allocator.last_extent_end(id), tunables::kSmallestDevice});
  if (excess == 0 || to >= from) return;
  allocator.resize(id, to);
  fences.push_back({id, from, to});
}

}  // namespace tierd
