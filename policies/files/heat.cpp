#include "policies/files/heat.hpp"

#include <bit>
#include <cmath>
#include <utility>
#include <vector>

namespace tierd {

void HeatTable::fit_to(Bytes space) {
  region_length_ = std::clamp(std::bit_floor(space / tunables::kHeatRegionsInSpace), tunables::kShortestHeatRegion,
                              tunables::kLongestHeatRegion);
}

Region HeatTable::region_of(const SampledRead& read) const {
  for (Bytes length = tunables::kLongestHeatRegion; length >= tunables::kShortestHeatRegion; length /= 2) {
    const auto known = regions_.find({read.file, read.offset / length, length});
    if (known != regions_.end() && known->second.promoted) return known->first;
  }
  return {read.file, read.offset / region_length_, region_length_};
}

Region HeatTable::note(const SampledRead& read) {
  if (regions_.size() >= tunables::kMostHeatRegions) forget_the_coldest();
  const Region region = region_of(read);
  Heat& heat = regions_[region];
  const bool is_first = heat.last_read == 0;
  heat.reads += read.weight;
  heat.last_read = read.time;
  if (heat.is_reread()) ++new_samples_;

  const Bytes before = std::exchange(positions_.try_emplace(read.file, read.offset).first->second, read.offset);
  if (read.offset <= before || real(read.offset - before) > 2 * read.weight * real(read.length))
    heat.seeks += read.weight;
  const bool has_come_back = (before > read.offset ? before - read.offset : read.offset - before) > 2 * region.length;
  if (!is_first && has_come_back) {
    ++heat.rereads;
  } else if (!is_first && read.offset <= heat.position) {
    if (heat.position - read.offset <= tunables::kReorderingDistance &&
        std::abs(read.time - heat.positioned_at) < tunables::kReorderingTime)
      return region;
    ++heat.rereads;
  }
  heat.position = read.offset;
  heat.positioned_at = read.time;
  return region;
}

void HeatTable::cool(Seconds now) {
  const auto reread = std::ranges::count_if(regions_, [](const auto& entry) { return entry.second.is_reread(); });
  const double to_halve =
      std::max(tunables::kSamplesToHalve, tunables::kSamplesToHalvePerRegion * static_cast<double>(reread));
  const Seconds passed = cooled_at_ > 0 ? std::max(now - cooled_at_, 0.0) : 0;
  const double after_time = std::exp2(-passed / tunables::kHeatHalfLife);
  const double kept = after_time * std::exp2(-std::exchange(new_samples_, 0) / to_halve);
  cooled_at_ = now;
  positions_.clear();
  for (auto& [region, heat] : regions_) {
    heat.reads *= kept;
    heat.seeks *= kept;
    heat.rereads *= after_time;
    heat.last_read = std::min(heat.last_read, now);
  }
  std::erase_if(regions_, [](const auto& entry) {
    return entry.second.reads + entry.second.rereads < tunables::kForgottenReads && !entry.second.promoted;
  });
}

// A quarter at a time, since a backup adds one region after another. At most half can be promoted.
void HeatTable::forget_the_coldest() {
  positions_.clear();
  std::vector<Regions::iterator> order;
  for (auto entry = regions_.begin(); entry != regions_.end(); ++entry) order.push_back(entry);
  const auto last = order.begin() + std::ssize(order) / 4;
  std::ranges::nth_element(order, last, {}, [](const auto& entry) {
    return std::tuple(entry->second.promoted, std::round(entry->second.rereads), entry->second.last_read);
  });
  std::for_each(order.begin(), last, [&](const auto& entry) { regions_.erase(entry); });
}

}  // namespace tierd
