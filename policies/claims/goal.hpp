// Where each chunk belongs, room aside.
#pragma once

#include <vector>

#include "policies/model/preference.hpp"

namespace tierd {

// The planner knows the goal only by the chunks' target tiers, which claims.hpp gives them.
Cost cost(const Layout& layout, const Chunk& chunk);
// Of a chunk that lay on these devices.
Cost cost(const std::vector<const Device*>& devices, Affinity affinity, const Geometry& shape);

// The devices that may receive `chunk`, most wanted first.
std::vector<const Device*> destinations(const Layout& layout, const Chunk& chunk);

// The first of `candidates` that make up one chunk with no more copies on one disk than `chunk` has. Empty if none do.
std::vector<const Device*> pick(const Layout& layout, const Chunk& chunk, const Geometry& shape,
                                const std::vector<const Device*>& candidates);

// Whether `landed` is a safe place for the contents of `chunk`, and whether it is also a better one.
bool may_hold(const Layout& layout, const Chunk& chunk, const Chunk& landed);
bool improves(const Layout& layout, const Chunk& chunk, const Chunk& landed);

// How far the chunk lies into the devices that cost `affinity` this much or more.
Bytes reach(const Layout& layout, const Chunk& chunk, Affinity affinity, Cost unwanted);

bool is_striped_data(const Chunk& chunk);
// Whether `landed` is a sliver of striped data that only stops up a hole, and is cheap to move afterwards.
bool plugs_hole(const Chunk& chunk, const Chunk& landed);

// The chunks that could lie better, in the order in which to move them.
std::vector<const Chunk*> strays(const Layout& layout);
std::vector<const Chunk*> strays(const Layout& layout, Kind kind);

// The bytes of those that would be left with fewer copies on SSDs, and so be slower to read.
Bytes bytes_slowed(const Layout& layout, const std::vector<const Chunk*>& strays);

// A kind of chunk that the roles admit to fewer devices than its profile needs.
std::optional<Kind> kind_without_a_home(const Layout& layout);

// Whether a dup chunk of this kind stays off an SSD because nobody asked for both copies to share it.
bool dup_needs_consent(const Layout& layout, Kind kind);

struct FastCopies {
  size_t fewest = 0;  // that any metadata chunk has
  size_t of = 0;
  double slow_share = 0;  // of metadata reads, where each copy is read as often as the others
};
FastCopies fast_copies(const Layout& layout);

}  // namespace tierd
