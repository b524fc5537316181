#include "policies/model/allocator.hpp"

#include <algorithm>
#include <utility>

#include "policies/model/preference.hpp"

namespace tierd {
namespace {

constexpr Bytes kBootArea = MiB;
constexpr Bytes kLargestStripe = GiB;
constexpr int kNever = static_cast<int>(Preference::never);

int hint_rank(std::optional<Role> hint, Kind kind) {
  return hint ? static_cast<int>(preference(*hint, usual_affinity(kind))) : 0;
}

}  // namespace

Bytes Allocator::Space::largest_hole(Bytes enough) const {
  Bytes largest = tail().length;
  for (auto hole = holes.begin(); hole != holes.end() && largest < enough; ++hole) {
    largest = std::max(largest, hole->length);
  }
  return std::min(largest, enough);
}

Bytes Allocator::Space::first_fit(Bytes length) const {
  const auto hole = std::ranges::find_if(holes, [&](const Extent& h) { return h.length >= length; });
  return hole == holes.end() ? end : hole->start;
}

void Allocator::Space::take(Extent extent) {
  allocated += extent.length;
  const Bytes stop = extent.start + extent.length;
  if (stop > end) {
    if (extent.start > end) holes.push_back({end, extent.start - end});
    end = stop;
    return;
  }
  const auto hole = std::ranges::lower_bound(holes, extent.start, {}, &Extent::start);
  if (hole == holes.end() || hole->start != extent.start) return;
  *hole = {stop, minus_or_zero(hole->length, extent.length)};
  if (hole->length == 0) holes.erase(hole);
}

void Allocator::Space::give(Extent extent) {
  allocated -= extent.length;
  auto next = std::ranges::lower_bound(holes, extent.start, {}, &Extent::start);
  if (next != holes.end() && next->start == extent.start + extent.length) {
    extent.length += next->length;
    next = holes.erase(next);
  }
  if (next != holes.begin() && std::prev(next)->start + std::prev(next)->length == extent.start) {
    extent = {std::prev(next)->start, std::prev(next)->length + extent.length};
    next = holes.erase(std::prev(next));
  }
  if (extent.start + extent.length == end) {
    end = std::max(extent.start, kBootArea);
  } else {
    holes.insert(next, extent);
  }
}

Allocator::Allocator(const Layout& layout, bool ranked_by_hints)
    : chunk_size_(layout.chunk_size), ranked_by_hints_(ranked_by_hints) {
  for (const Kind kind : kKinds) {
    profiles_[kind] = layout.profile(kind);
    shapes_[kind] = layout.geometry_of(kind);
  }
  std::vector<std::vector<Extent>> extents(layout.devices.size());
  for (const Chunk& chunk : layout.chunks) {
    for (const Stripe& stripe : chunk.stripes)
      extents[place_of(stripe.devid, layout.devices)].push_back({stripe.offset, chunk.stripe_length()});
    next_start_ = chunk.start + chunk.length;
  }
  for (const Device& device : layout.devices) {
    auto& own = extents[spaces_.size()];
    spaces_.push_back({.id = device.id, .hint = device.hint, .size = device.size, .end = kBootArea});
    std::ranges::sort(own, {}, &Extent::start);
    for (const Extent& extent : own) spaces_.back().take(extent);
  }
}

const Allocator::Space& Allocator::space(DevId id) const { return spaces_[place_of(id, spaces_)]; }

Allocator::Space& Allocator::space(DevId id) { return spaces_[place_of(id, spaces_)]; }

Bytes Allocator::wanted_extent(Kind kind) const {
  return std::min(chunk_size_[kind], kLargestStripe) * shapes_[kind].stripes_per_device;
}

Bytes Allocator::largest_chunk(Kind kind) const { return std::min(chunk_size_[kind], total_size() / 10); }

Bytes Allocator::stripe_size(Kind kind) const {
  return std::min(round_up(largest_chunk(kind), 16 * MiB), kLargestStripe);
}

bool Allocator::fits_whole_stripe(DevId id, Kind kind) const {
  return space(id).largest_hole(wanted_extent(kind)) == wanted_extent(kind);
}

bool Allocator::has_hole_for(DevId id, Kind kind) const {
  return std::ranges::any_of(space(id).holes, [&](const Extent& hole) { return hole.length >= wanted_extent(kind); });
}

std::map<Bytes, Bytes> Allocator::hole_lengths(DevId id) const {
  std::map<Bytes, Bytes> lengths;
  for (const Extent& hole : space(id).holes) lengths.emplace_hint(lengths.end(), hole.start, hole.length);
  return lengths;
}

Bytes Allocator::allocatable(DevId id) const { return minus_or_zero(unallocated(id), kBootArea); }

Bytes Allocator::total_size() const {
  Bytes total = 0;
  for (const Space& device : spaces_) total += device.size;
  return total;
}

std::vector<Bytes> Allocator::unallocated_for(Kind kind) const {
  std::vector<Bytes> amounts;
  for (const Space& device : spaces_) {
    if (hint_rank(device.hint, kind) != kNever) amounts.push_back(allocatable(device.id));
  }
  return amounts;
}

// The devices that the next chunk takes, best first.
std::vector<Allocator::Offer> Allocator::offers(Kind kind) const {
  const Geometry& geometry = shapes_[kind];
  std::vector<Offer> found;
  for (const Space& device : spaces_) {
    const int rank = ranked_by_hints_ ? hint_rank(device.hint, kind) : 0;
    const Bytes hole = device.largest_hole(wanted_extent(kind));
    if (rank == kNever || hole < kStripeUnit * geometry.stripes_per_device) continue;
    found.push_back({&device, rank, hole});
  }
  if (found.size() < geometry.min_devices) return {};
  const auto room = [](const Offer& offer) { return std::pair(offer.hole, offer.space->unallocated()); };
  std::ranges::stable_sort(found, std::greater{},
                           [&](const Offer& offer) { return std::pair(-offer.rank, room(offer)); });
  const int last_admitted = found[geometry.min_devices - 1].rank;
  std::erase_if(found, [&](const Offer& offer) { return offer.rank > last_admitted; });
  // The odd device that raid10 leaves out is the least roomy, whatever its rank.
  if (geometry.striped) std::ranges::stable_sort(found, std::greater{}, room);
  found.resize(geometry.striped ? round_down(found.size(), geometry.device_multiple) : geometry.min_devices);
  return found;
}

std::optional<Chunk> Allocator::predict(Kind kind) const {
  const auto taken = offers(kind);
  if (taken.empty()) return std::nullopt;
  const Geometry& geometry = shapes_[kind];
  const size_t data_stripes = geometry.data_stripes(taken.size() * geometry.stripes_per_device);
  Bytes stripe = std::ranges::min(taken, {}, &Offer::hole).hole / geometry.stripes_per_device;
  if (stripe * data_stripes > largest_chunk(kind)) {
    stripe = std::min(stripe, round_up(largest_chunk(kind) / data_stripes, 16 * MiB));
  }
  stripe = round_down(stripe, kStripeUnit);

  Chunk chunk{.start = next_start_, .length = stripe * data_stripes, .kind = kind, .profile = profiles_[kind]};
  for (const Offer& offer : taken) {
    const Bytes offset = offer.space->first_fit(offer.hole);
    for (size_t copy = 0; copy < geometry.stripes_per_device; ++copy) {
      chunk.stripes.push_back({offer.space->id, offset + copy * stripe});
    }
  }
  return chunk;
}

void Allocator::add(const Chunk& chunk) {
  for (const Stripe& stripe : chunk.stripes) space(stripe.devid).take({stripe.offset, chunk.stripe_length()});
  next_start_ = std::max(next_start_, chunk.start + chunk.length);
}

void Allocator::remove(const Chunk& chunk) {
  for (const Stripe& stripe : chunk.stripes) space(stripe.devid).give({stripe.offset, chunk.stripe_length()});
}

}  // namespace tierd
