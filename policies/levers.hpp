// Fences: how to make the wanted devices the roomiest, and whether that is safe.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "policies/scene.hpp"

namespace tierd {

using Devices = std::vector<const Device*>;
bool among(const Devices& devices, DevId id);

// The sets of devices that would be a gain, best first. Each next one does without the tightest device before it.
std::vector<Devices> target_sets(const Scene& scene, const Chunk& chunk);
// How much unallocated space rivals may keep, from the most comfortable lead to the least that works.
std::vector<Bytes> rival_levels(const Scene& scene, Kind kind, const Devices& targets, Bytes extra_lead);

struct Steering {
  std::vector<Fence> fences;
  std::vector<DevId> destination;
  std::vector<Chunk> new_chunks;  // enough to hold what moves
  Bytes lowest_free = 0;
};

// The fences, if any, under which `chunk` lands better. No `floor` means that no lever may be used.
std::variant<Steering, Obstacle> steer(const Scene& scene, const Chunk& chunk, std::optional<Floor> floor);
std::variant<Steering, Obstacle> steer_onto(const Scene& scene, const Chunk& chunk, const Devices& targets,
                                            Floor floor);

// The fences under which `chunk` falls into any holes of the devices that it is on. A striped chunk, which takes every
// device, keeps to the holes of the unwanted ones.
std::optional<Steering> steer_inward(const Scene& scene, const Chunk& chunk, const std::vector<DevId>& unwanted,
                                     Floor floor);

// Fences that keep new data off the devices not meant for it, for as long as there is ample room elsewhere.
std::vector<Fence> standing_fences(const Layout& layout, Floor floor);

}  // namespace tierd
