// Fences: how to make the wanted devices the roomiest, and whether that is safe.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "policies/model/simulated_pool.hpp"

namespace tierd {

using Devices = std::vector<const Device*>;
bool among(const Devices& devices, DevId id);

// The sets of devices that would be a gain, best first. Each next one does without the tightest device before it.
std::vector<Devices> target_sets(const SimulatedPool& pool, const Chunk& chunk);
// How much unallocated space competitors may keep, from the most comfortable lead to the least that works.
std::vector<Bytes> fence_levels(const SimulatedPool& pool, Kind kind, const Devices& targets, Bytes extra_lead);

struct Landing {
  std::vector<Fence> fences;
  std::vector<DevId> destination;
  std::vector<Chunk> new_chunks;  // enough to hold what moves
  Bytes lowest_free = 0;
};

// The fences, if any, under which `chunk` lands better. No `floor` means that no lever may be used.
std::variant<Landing, Obstacle> find_landing(const SimulatedPool& pool, const Chunk& chunk, std::optional<Floor> floor);
std::variant<Landing, Obstacle> landing_on(const SimulatedPool& pool, const Chunk& chunk, const Devices& targets,
                                           Floor floor);

// The fences under which `chunk` falls into any holes of the devices that it is on. A striped chunk, which takes every
// device, keeps to the holes of the unwanted ones.
std::optional<Landing> landing_in_holes(const SimulatedPool& pool, const Chunk& chunk,
                                        const std::vector<DevId>& unwanted, Floor floor);

}  // namespace tierd
