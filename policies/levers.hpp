// Fences and reserves: how to make the wanted devices the roomiest, and whether that is safe.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "policies/allocator.hpp"

namespace tierd {

struct Fence {
  DevId devid = 0;
  Bytes from = 0;
  Bytes to = 0;
  bool operator==(const Fence&) const = default;
};

// Ordered by how near the move came to being possible.
enum class Obstacle { no_room, needs_lever, holes, metadata_room, free_space_floor };

// The pool as it is now, or as a plan has left it so far.
struct Scene {
  const Layout* layout;
  Allocator allocator;
  PerKind<Bytes> free_inside;

  static Scene of(const Layout& layout, bool ranked_by_hints = false) {
    return {&layout, Allocator(layout, ranked_by_hints), layout.free_inside};
  }
  Bytes visible_free() const;
  Bytes metadata_room() const;
  Bytes metadata_room_needed() const;
};

struct Steering {
  std::vector<Fence> fences;
  std::vector<DevId> destination;
  std::vector<Chunk> new_chunks;  // enough to hold what moves
  Bytes lowest_free = 0;
};

struct Reservation {
  std::vector<Fence> fences;  // on the wanted devices, only while it is built
  Bytes bytes = 0;            // of new data chunks
  Bytes lowest_free = 0;
  Scene after;
};

// The fences, if any, under which `chunk` lands better. No `min_free` means that no lever may be used.
std::variant<Steering, Obstacle> steer(const Scene& scene, const Chunk& chunk, std::optional<Bytes> min_free);

// The fences under which `chunk` falls into any holes of the devices that it is on. A striped chunk, which takes every
// device, keeps to the holes of the unwanted ones.
std::optional<Steering> steer_inward(const Scene& scene, const Chunk& chunk, const std::vector<DevId>& unwanted,
                                     Bytes min_free);

// Fences that keep new data off the devices not meant for it, for as long as there is ample room elsewhere.
std::vector<Fence> standing_fences(const Layout& layout, Bytes min_free);

// A reserve after which `chunk` can be steered, deep enough for `to_move` more bytes if that is safe.
std::variant<Reservation, Obstacle> reserve_for(const Scene& scene, const Chunk& chunk, Bytes to_move, Bytes min_free);

}  // namespace tierd
