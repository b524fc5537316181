// The pool as it is now, or as a plan has left it so far, and how far its devices may be shrunk.
#pragma once

#include <optional>
#include <vector>

#include "policies/core/tunables.hpp"
#include "policies/model/allocator.hpp"

namespace tierd {

struct Fence {
  DevId devid = 0;
  Bytes from = 0;
  Bytes to = 0;
  bool operator==(const Fence&) const = default;
};

// What no fence or reserve may take the pool below.
struct Floor {
  Bytes free = tunables::kMinFree;  // as `df` shows it
  Bytes total_size = 0;             // of all devices, for snapper's SPACE_LIMIT
};

// Ordered by how near the move came to being possible.
enum class Obstacle { no_room, needs_lever, holes, metadata_free, size_floor, free_space_floor, no_reserve };

struct SimulatedPool {
  const Layout* layout;
  Allocator allocator;
  PerKind<Bytes> free_inside;

  static SimulatedPool of(const Layout& layout, bool ranked_by_hints = false) {
    return {&layout, Allocator(layout, ranked_by_hints), layout.free_inside};
  }
  Bytes visible_free() const;
  Bytes metadata_free() const;
  Bytes metadata_free_needed() const;
  std::optional<Obstacle> danger(std::optional<Floor> floor) const;

  // Shrinks the device until it has `level` unallocated, but never below its last extent.
  void fence_down(DevId id, Bytes level, std::vector<Fence>& fences);
};

}  // namespace tierd
