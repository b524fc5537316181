// Where each chunk belongs, room aside.
#pragma once

#include <vector>

#include "policies/layout.hpp"

namespace tierd {

// How unwelcome one stripe is on a device. Each level outweighs any number of stripes on the level before.
using Cost = uint64_t;
inline constexpr Cost kWanted = 0;
inline constexpr Cost kTolerated = 1;
inline constexpr Cost kLastResort = 1U << 10U;
inline constexpr Cost kForbidden = 1U << 20U;

Cost cost(Role role, Kind kind);
Cost cost(const Layout& layout, const Chunk& chunk);
// Of a chunk that lay on these devices.
Cost cost(const std::vector<const Device*>& devices, Kind kind, const Geometry& shape);

// The devices that may receive `chunk`, most wanted first.
std::vector<const Device*> destinations(const Layout& layout, const Chunk& chunk);

// The first of `candidates` that make up one chunk with no more copies on one disk than `chunk` has. Empty if none do.
std::vector<const Device*> pick(const Layout& layout, const Chunk& chunk, const Geometry& shape,
                                const std::vector<const Device*>& candidates);

// Whether `landed` is a safe place for the contents of `chunk`, and whether it is also a better one.
bool may_hold(const Layout& layout, const Chunk& chunk, const Chunk& landed);
bool improves(const Layout& layout, const Chunk& chunk, const Chunk& landed);

// How far the chunk lies into the devices that cost `kind` this much or more.
Bytes reach(const Layout& layout, const Chunk& chunk, Kind kind, Cost unwanted);

bool is_striped_data(const Chunk& chunk);
// Whether `landed` is a sliver of striped data that only stops up a hole, and is cheap to move afterwards.
bool plugs_hole(const Chunk& chunk, const Chunk& landed);

// The chunks that could lie better, in the order in which to move them.
std::vector<const Chunk*> strays(const Layout& layout);

// A kind of chunk that the roles admit to fewer devices than its profile needs.
std::optional<Kind> kind_without_a_home(const Layout& layout);
std::vector<DevId> devices_up_to(const Layout& layout, Kind kind, Cost most);

// Whether a dup chunk of this kind stays off an SSD because nobody asked for both copies to share it.
bool dup_needs_consent(const Layout& layout, Kind kind);

}  // namespace tierd
