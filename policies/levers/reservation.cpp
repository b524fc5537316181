#include "policies/levers/reservation.hpp"

#include <algorithm>
#include <map>

#include "policies/claims/goal.hpp"
#include "policies/model/room.hpp"

namespace tierd {
namespace {

// Levelling the HDDs lowers `df` while the reserve is built, so it must save at least this much on a device.
constexpr Bytes kWorthLevelling = 64 * GiB;
// A smaller chunk would not hold an anchor and a filler.
constexpr Bytes kSmallestChunk = 32 * MiB;

// The unallocated space that each fenced device keeps while the reserve is built.
using Levels = std::map<DevId, Bytes>;

// The reserves that could bring the competitors of `targets` within reach of a fence down to `level`.
class ReserveSearch {
 public:
  ReserveSearch(const SimulatedPool& pool, const Chunk& chunk, const Devices& targets, Bytes level, Floor floor)
      : pool_(pool), targets_(targets), level_(level), floor_(floor), may_span_ssds_(is_striped_data(chunk)) {
    for (const Device& device : pool.layout->devices)
      (cost(device.role, kDataOnHdds) == kWanted ? data_devices_ : other_devices_).push_back(device.id);
  }

  // From the fences that hide the least space to those that hide the most.
  std::vector<Levels> ways_to_build() const {
    const Geometry& shape = pool_.allocator.shape(Kind::data);
    const Bytes below_level = minus_or_zero(level_, 2 * pool_.allocator.stripe_size(Kind::data));
    const Bytes held_at = shape.striped ? 0 : below_level;
    std::vector<Levels> ways;
    if (!shape.striped) ways.push_back(levelled());
    for (const Levels& base : {levelled(), Levels{}}) ways.push_back(holding_others(base, held_at));
    for (size_t partners = 0; partners < shape.min_devices; ++partners)
      ways.push_back(holding_others(tails_closed(shape.striped ? data_devices_.size() : partners), 0));
    // Short holes fill only while the HDDs offer nothing else, and then the metadata needs the SSDs open.
    if (may_span_ssds_) ways.push_back(tails_closed(0));
    ways.erase(std::unique(ways.begin(), ways.end()), ways.end());
    return ways;
  }

  Reservation build(const Levels& levels) const {
    Reservation reserve{.after = pool_};
    Allocator& allocator = reserve.after.allocator;
    for (const auto& [id, level] : levels) reserve.after.fence_down(id, level, reserve.fences);
    while (!is_enough(reserve)) {
      const auto next = allocator.predict(Kind::data);
      if (!next || !helps(reserve, levels, *next)) break;
      allocator.add(*next);
      reserve.bytes += next->length;
      reserve.smallest_chunk = std::min(reserve.smallest_chunk, next->length);
      ++reserve.chunks;
    }
    return reserve;
  }

  bool is_enough(const Reservation& reserve) const {
    const auto holed = [&](const Device& device) { return excess_holes(reserve.after, device.id) > 0; };
    return std::ranges::none_of(pool_.layout->devices, holed) && clears_floor(reserve);
  }

 private:
  Bytes excess_holes(const SimulatedPool& pool, DevId id) const {
    return among(targets_, id) ? 0 : minus_or_zero(pool.allocator.holes(id), level_);
  }

  Bytes unfenced_unallocated(const Reservation& reserve, DevId id) const {
    const Allocator& allocator = reserve.after.allocator;
    return allocator.unallocated(id) + pool_.allocator.size(id) - allocator.size(id);
  }

  // Whether the fences of the moves would leave enough, with a margin for writers. A reserve's chunks count as free.
  bool clears_floor(const Reservation& reserve) const {
    std::vector<Bytes> unallocated;
    Bytes total_size = pool_.allocator.total_size();
    for (const Device& device : pool_.layout->devices) {
      const Bytes whole = unfenced_unallocated(reserve, device.id);
      unallocated.push_back(among(targets_, device.id) ? whole : std::min(whole, level_));
      total_size -= whole - unallocated.back();
    }
    const Bytes free =
        pool_.free_inside[Kind::data] + reserve.bytes + visible_room(pool_.allocator.shape(Kind::data), unallocated);
    return free >= floor_.free + floor_.free / 16 + GiB && total_size >= floor_.total_size;
  }

  bool helps(const Reservation& reserve, const Levels& levels, const Chunk& next) const {
    // What no fence takes from an SSD may join in, and goes again with the reserve.
    const auto trespasses = [&](const Stripe& stripe) {
      if (std::ranges::count(other_devices_, stripe.devid) == 0) return false;
      if (levels.contains(stripe.devid)) return levels.at(stripe.devid) > 0;
      const Bytes needed =
          pool_.layout->device(stripe.devid).metadata_reserved + 3 * pool_.allocator.stripe_size(Kind::data);
      return !may_span_ssds_ || reserve.after.allocator.unallocated(stripe.devid) < needed;
    };
    if (next.length < kSmallestChunk) return false;
    if (std::ranges::any_of(next.stripes, trespasses)) return false;
    const Allocator& allocator = reserve.after.allocator;
    // Holes smaller than a stripe are filled only once the device offers nothing larger.
    const auto can_lose_holes = [&](DevId id) {
      return excess_holes(reserve.after, id) > 0 &&
             (allocator.has_hole_for(id, Kind::data) ||
              (!allocator.fits_whole_stripe(id, Kind::data) && next.touches(id)));
    };
    const auto too_roomy = [&](const Stripe& stripe) {
      return !among(targets_, stripe.devid) && unfenced_unallocated(reserve, stripe.devid) > level_;
    };
    return std::ranges::any_of(data_devices_, can_lose_holes) ||
           (!clears_floor(reserve) && std::ranges::any_of(next.stripes, too_roomy));
  }

  Levels holding_others(Levels levels, Bytes level) const {
    for (const DevId id : other_devices_) levels[id] = level;
    return levels;
  }

  // New chunks go to the roomiest devices. This makes each roomier than the rest by just the holes that it must lose.
  Levels levelled() const {
    const Geometry& shape = pool_.allocator.shape(Kind::data);
    std::optional<Bytes> base;
    for (const DevId id : data_devices_) {
      const Bytes afterwards = pool_.allocator.unallocated(id) - excess_holes(pool_, id);
      if (excess_holes(pool_, id) > 0) base = std::min(base.value_or(afterwards), afterwards);
    }
    const bool takes_all =
        shape.striped ? data_devices_.size() % shape.device_multiple == 0 : data_devices_.size() <= shape.min_devices;
    Levels levels;
    for (const DevId id : data_devices_) {
      const Bytes level = base.value_or(0) + excess_holes(pool_, id);
      if (base && !takes_all && pool_.allocator.unallocated(id) > level + kWorthLevelling) levels[id] = level;
    }
    return levels;
  }

  // Leaves the devices nothing but their holes, except for the roomiest few, which take the other copies.
  Levels tails_closed(size_t partners) const {
    std::vector<DevId> ids = data_devices_;
    std::ranges::sort(ids, std::greater{}, [&](DevId id) { return pool_.allocator.unallocated(id); });
    Levels levels;
    for (const DevId id : ids) {
      if (excess_holes(pool_, id) > 0 || partners == 0) {
        levels[id] = 0;
      } else {
        --partners;
      }
    }
    return levels;
  }

  const SimulatedPool& pool_;
  const Devices& targets_;
  Bytes level_;
  Floor floor_;
  bool may_span_ssds_;
  std::vector<DevId> data_devices_;
  std::vector<DevId> other_devices_;
};

// Checks the pool as it is while the reserve is built, and then brings `after` to the state once that is done.
std::optional<Obstacle> finish(Reservation& reserve, const SimulatedPool& before, Floor floor) {
  const Bytes room = before.free_inside[Kind::data] + reserve.bytes;
  const auto dip = static_cast<Bytes>(tunables::kReserveDip * real(before.visible_free()));
  reserve.after.free_inside[Kind::data] = minus_or_zero(room, dip + GiB);
  reserve.lowest_free = reserve.after.visible_free();
  if (const auto obstacle = reserve.after.danger(floor)) return obstacle;
  for (const Fence& fence : reserve.fences) reserve.after.allocator.resize(fence.devid, fence.from);
  reserve.after.free_inside[Kind::data] = minus_or_zero(room, reserve.chunks * tunables::kReserveAnchor);
  return std::nullopt;
}

}  // namespace

std::variant<Reservation, Obstacle> reserve_for(const SimulatedPool& pool, const Chunk& chunk, Bytes to_move,
                                                Floor floor) {
  Obstacle nearest = Obstacle::no_room;
  for (const Devices& targets : target_sets(pool, chunk)) {
    // Each move takes room from the targets and gives as much to their competitors.
    for (const Bytes level : fence_levels(pool, chunk.kind, targets, 2 * to_move)) {
      const ReserveSearch search(pool, chunk, targets, level, floor);
      std::optional<Reservation> good_for_one_move;
      for (const Levels& levels : search.ways_to_build()) {
        Reservation reserve = search.build(levels);
        if (reserve.bytes == 0) continue;
        const bool enough = search.is_enough(reserve);
        auto obstacle = finish(reserve, pool, floor);
        if (const auto outcome = landing_on(reserve.after, chunk, targets, floor); !obstacle && outcome.index() != 0)
          obstacle = std::get<Obstacle>(outcome);
        if (!obstacle && enough) return reserve;
        if (!obstacle && !good_for_one_move) good_for_one_move = std::move(reserve);
        nearest = std::max(nearest, obstacle.value_or(nearest));
      }
      if (good_for_one_move) return std::move(*good_for_one_move);
    }
  }
  return nearest;
}

}  // namespace tierd
