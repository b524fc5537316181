// A model of the kernel's chunk allocator: where the next chunk lands, and how large it is. It follows
// gather_device_info() and decide_stripe_size().
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "policies/model/layout.hpp"

namespace tierd {

class Allocator {
 public:
  // With `ranked_by_hints`, devices are taken in the order that their hints ask for.
  explicit Allocator(const Layout& layout, bool ranked_by_hints = false);

  std::optional<Chunk> predict(Kind kind) const;
  void add(const Chunk& chunk);
  void remove(const Chunk& chunk);
  void set_hint(DevId id, Role hint) { space(id).hint = hint; }
  void resize(DevId id, Bytes size) { space(id).size = size; }

  Bytes size(DevId id) const { return space(id).size; }
  Bytes unallocated(DevId id) const { return space(id).unallocated(); }
  Bytes allocatable(DevId id) const;  // the same, less the start that the kernel leaves to boot loaders
  Bytes last_extent_end(DevId id) const { return space(id).end; }
  Bytes holes(DevId id) const { return space(id).end - space(id).allocated; }
  bool fits_whole_stripe(DevId id, Kind kind) const;
  bool has_hole_for(DevId id, Kind kind) const;  // the same, but below its last extent
  Bytes total_size() const;
  std::map<Bytes, Bytes> hole_lengths(DevId id) const;  // by start

  const Geometry& shape(Kind kind) const { return shapes_[kind]; }
  Bytes stripe_size(Kind kind) const;
  // Of each device that the kernel would give chunks of this kind.
  std::vector<Bytes> unallocated_for(Kind kind) const;

 private:
  struct Extent {
    Bytes start = 0;
    Bytes length = 0;
  };
  struct Space {
    DevId id = 0;
    std::optional<Role> hint;
    Bytes size = 0;
    Bytes allocated = 0;
    Bytes end = 0;
    std::vector<Extent> holes;  // below `end`, by start

    Bytes unallocated() const { return minus_or_zero(size, allocated); }
    Extent tail() const { return {end, minus_or_zero(size, end)}; }
    Bytes largest_hole(Bytes enough) const;
    Bytes first_fit(Bytes length) const;
    void take(Extent extent);
    void give(Extent extent);
  };
  struct Offer {
    const Space* space;
    int rank;
    Bytes hole;
  };

  Space& space(DevId id);
  const Space& space(DevId id) const;
  Bytes wanted_extent(Kind kind) const;
  Bytes largest_chunk(Kind kind) const;
  std::vector<Offer> offers(Kind kind) const;

  std::vector<Space> spaces_;
  PerKind<Profile> profiles_;
  PerKind<Geometry> shapes_;
  PerKind<Bytes> chunk_size_;
  Bytes next_start_ = 0;
  bool ranked_by_hints_;
};

}  // namespace tierd
