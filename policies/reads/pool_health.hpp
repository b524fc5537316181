// The health of a pool's devices, each judged beside its peers.
#pragma once

#include <map>
#include <vector>

#include "policies/reads/health.hpp"

namespace tierd {

using PoolHealth = std::map<DevId, HealthWatch>;

// After every device has taken its reading. Each event has its devid.
std::vector<Event> judge_all(PoolHealth& pool);

// The time for one read that the model should count on. Differences that may be noise are evened out.
Seconds planning_latency(const PoolHealth& pool, const HealthWatch& device);

}  // namespace tierd
