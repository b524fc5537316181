#include "policies/reads/symptoms.hpp"

#include "policies/reads/tunables.hpp"

namespace tierd {
namespace {

using namespace tunables;

Seconds ceiling(const Sample& sample, DeviceClass device_class) {
  const Seconds alone = device_class == DeviceClass::ssd ? kSsdCeiling + sample.size / kSsdSlowestRate
                                                         : kHddCeiling + sample.size / kHddSlowestRate;
  return sample.beside_writes ? alone * kAllowanceForWrites : alone;
}

// An SSD takes much the same time for any small read, so its own past is evidence enough.
std::optional<Seconds> usual_for_ssd(std::optional<Seconds> own, std::optional<Seconds> peer) {
  if (own) return std::max(*own, peer.value_or(0) / 2);
  return peer ? std::optional(2 * *peer) : std::nullopt;  // it may be a faster model
}

// An HDD's time depends on how far it seeks, so it takes a peer that seeks under the same load.
std::optional<Seconds> usual_for_hdd(std::optional<Seconds> own, std::optional<Seconds> peer) {
  if (!peer || *peer < kCacheHit) return std::nullopt;
  return std::max(*peer, own.value_or(0));
}

}  // namespace

Sample sample_of(const Traffic& own, const std::optional<Traffic>& beneath) {
  const Traffic& whole = beneath ? *beneath : own;
  const double size = std::max(own.largest_size(), whole.largest_size());
  const double write_share = std::max(own.write_share(), whole.write_share());
  return {{own.reads, std::max(own.depth(), whole.depth()), own.latency()},
          size,
          write_share > 0.25,
          whole.other_time / std::max(whole.others, 1.0),
          write_share < 0.1 && std::max(own.read_size(), whole.read_size()) <= kSmallRequest};
}

std::optional<Seconds> exceeded_norm(const Sample& sample, DeviceClass device_class, const Baseline& baseline,
                                     const std::optional<Sample>& peer) {
  const Seconds limit = ceiling(sample, device_class);
  // Where a peer is as slow, the cause is more likely something that they share.
  const bool shared = peer && peer->cost() > sample.cost() / 2;
  if (sample.cost() > (shared ? 3 * limit : limit)) return limit * sample.depth;

  const bool ssd = device_class == DeviceClass::ssd;
  if (!sample.plain || sample.latency < (ssd ? kSsdCeiling * 2 / 3 : kHddCeiling)) return std::nullopt;
  const auto own = baseline.most_at(sample.depth);
  const auto others = peer && peer->plain ? std::optional(peer->most_at(sample.depth)) : std::nullopt;
  const auto usual = ssd ? usual_for_ssd(own, others) : usual_for_hdd(own, others);
  return usual && sample.latency > kTimesUsual * *usual ? usual : std::nullopt;
}

bool shows_health(const Sample& sample, DeviceClass device_class) {
  if (!sample.beside_writes) return true;
  // Reads wait in the same queue as writes, so only what they take on top is their own.
  return sample.cost() <= ceiling(sample, device_class) / kAllowanceForWrites * kWellWithinCeiling &&
         sample.latency - sample.write_latency <= ceiling({}, device_class);
}

}  // namespace tierd
