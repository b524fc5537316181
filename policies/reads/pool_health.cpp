#include "policies/reads/pool_health.hpp"

#include "policies/reads/tunables.hpp"

namespace tierd {
namespace {

using namespace tunables;

bool is_active_peer(const HealthWatch& other, const HealthWatch& device) {
  return &other != &device && other.device_class() == device.device_class() && !other.sick() && other.fresh_sample();
}

std::optional<Sample> worst_peer(const PoolHealth& pool, const HealthWatch& device) {
  std::optional<Sample> worst;
  for (const auto& [id, other] : pool) {
    const auto sample = is_active_peer(other, device) ? other.fresh_sample() : std::nullopt;
    if (sample && (!worst || sample->cost() > worst->cost())) worst = sample;
  }
  return worst;
}

Seconds typical(const HealthWatch& device) {
  if (device.device_class() == DeviceClass::hdd) return kHddLatency;
  return device.baseline().most_at(1).value_or(device.device_class() == DeviceClass::ssd ? kSsdLatency : kHddLatency);
}

}  // namespace

std::vector<Event> judge_all(PoolHealth& pool) {
  std::vector<Event> events;
  for (auto& [id, device] : pool) {
    auto event = device.judge(device.traffic().reads > 0 ? worst_peer(pool, device) : std::nullopt);
    if (!event) continue;
    event->devid = id;
    events.push_back(std::move(*event));
  }
  return events;
}

Seconds planning_latency(const PoolHealth& pool, const HealthWatch& device) {
  if (device.sick()) return device.service_time_when_sick(typical(device));
  const auto measured = device.fresh_sample() ? device.service_time() : std::nullopt;
  if (device.device_class() == DeviceClass::hdd) return measured.value_or(0) > kHddCeiling ? *measured : kHddLatency;
  const Seconds own = measured.value_or(typical(device));
  Seconds evened = own;
  for (const auto& [id, other] : pool) {
    if (!is_active_peer(other, device)) continue;
    const Seconds theirs = other.service_time().value_or(own);
    // An SSD that is not being read would do as its peer does, if that is anything like an SSD.
    if (!measured && device.device_class() == DeviceClass::ssd && theirs < kSsdCeiling * 2 / 3) return theirs;
    if (own < kAlike * theirs) evened = std::min(evened, theirs);
  }
  return evened;
}

}  // namespace tierd
