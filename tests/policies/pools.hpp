// Layouts for tests, grown by the allocator model as the kernel would grow them.
#pragma once

#include "policies/claims/claims.hpp"
#include "policies/planner/plan.hpp"

namespace tierd {

class TestPool {
 public:
  TestPool(Profile data, Profile metadata) : profiles_{{data, metadata, metadata}} {
    layout.chunk_size = {{10 * GiB, GiB, 32 * MiB}};
  }

  TestPool& add(Role role, Bytes size, size_t count = 1) {
    for (; count > 0; --count) {
      const DevId id = layout.devices.size() + 1;
      layout.devices.push_back({.id = id, .size = size, .role = role, .disks = {"sd" + std::to_string(id)}});
    }
    return *this;
  }
  TestPool& hdds(size_t count, Bytes size = 4 * TiB) { return add(Role::prefer_data, size, count); }
  TestPool& ssds(size_t count, Bytes size = 128 * GiB) { return add(Role::prefer_metadata, size, count); }

  // Stops early when the pool is full.
  TestPool& grow(Kind kind, size_t count, double fullness = 1) {
    Layout shaped = layout;
    // The model reads a kind's profile off its newest chunk.
    if (layout.profile(kind) != profiles_[kind]) {
      shaped.chunks.push_back({.start = next_start(), .kind = kind, .profile = profiles_[kind]});
    }
    for (Allocator allocator(shaped); count > 0; --count) {
      auto chunk = allocator.predict(kind);
      if (!chunk) break;
      chunk->used = static_cast<Bytes>(real(chunk->length) * fullness);
      allocator.add(*chunk);
      layout.free_inside[kind] += chunk->length - chunk->used;
      layout.chunks.push_back(*chunk);
    }
    return *this;
  }
  TestPool& drop(Bytes start) {
    const Chunk chunk = *layout.chunk_at(start);
    layout.free_inside[chunk.kind] -= chunk.length - chunk.used;
    std::erase_if(layout.chunks, [&](const Chunk& other) { return other.start == start; });
    return *this;
  }
  // As a kernel would that makes a new chunk for every move.
  void carry_out(const MoveChunk& move, bool fenced = true) {
    const auto devices = layout.devices;
    for (const Fence& fence : fenced ? move.fences : std::vector<Fence>{})
      layout.devices.at(place_of(fence.devid, devices)).size = fence.to;
    if (!move.fits_existing_chunks) {
      grow(move.chunk.kind, 1, real(move.chunk.used) / real(move.chunk.length));
      layout.chunks.back().owner = move.chunk.owner;
      layout.chunks.back().target = move.chunk.target;
    }
    drop(move.chunk.start).layout.devices = devices;
  }
  TestPool& in_use(size_t metadata_chunks = 1, double fullness = 0.1) {
    return grow(Kind::system, 1, 0.01).grow(Kind::metadata, metadata_chunks, fullness).grow(Kind::data, 10);
  }

  Plan plan(PlanOptions options = {}, const Conditions& conditions = {}) const {
    options.max_steps = 1000;
    return make_plan(layout, conditions, options);
  }

  Layout layout;

 private:
  Bytes next_start() const {
    return layout.chunks.empty() ? 0 : layout.chunks.back().start + layout.chunks.back().length;
  }
  PerKind<Profile> profiles_;
};

inline const MoveChunk& as_move(const Step& step) { return std::get<MoveChunk>(step); }

inline TestPool common_pool() { return TestPool(Profile::raid1, Profile::raid1).hdds(2).in_use().ssds(2); }

inline TestPool part_filled_pool(double fullness) {
  return TestPool(Profile::raid1, Profile::raid1).hdds(2).in_use(20, fullness).ssds(2);
}

}  // namespace tierd
