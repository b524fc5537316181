#include "policies/reads/load.hpp"

#include <cmath>
#include <utility>

namespace tierd {
namespace {

constexpr Seconds kLoadMemory = 1.5;
constexpr Seconds kExperienceMemory = 0.5;
constexpr double kFewestReadsPerSecond = 0.5;

}  // namespace

void Experience::add(const PoolHealth& pool) {
  Seconds longest = 0;
  for (const auto& [id, device] : pool) {
    const Traffic& traffic = device.traffic();
    longest = std::max(longest, traffic.elapsed);
    reads += traffic.reads;
    read_time += traffic.read_time;
    read_time_by_latency += traffic.read_time * traffic.latency();
  }
  elapsed += longest;
}

void Experience::fade(double kept) {
  *this = {elapsed * kept, reads * kept, read_time * kept, read_time_by_latency * kept};
}

void Load::observe(const PoolHealth& pool, Seconds now) {
  const Seconds elapsed = now - std::exchange(last_, now);
  const bool from_scratch = std::exchange(fresh_start_, false) || !in_use_;
  const double kept = from_scratch ? 0 : std::exp(-elapsed / kLoadMemory);
  lately_.fade(std::exp(-elapsed / kExperienceMemory));
  lately_.add(pool);
  double reads = 0;
  double bytes = 0;
  in_use_ = false;
  for (const auto& [id, device] : pool) {
    const Traffic& traffic = device.traffic();
    OnDevice& load = devices_[id];
    const double probes = std::min(load.probes, traffic.reads);
    load.probes = device.reads_in_flight() > 0 ? load.probes - probes : 0;
    // Reads that are stuck have not been counted yet.
    const double stuck = traffic.reads == 0 ? std::max(0.0, real(device.reads_in_flight()) - load.probes) : 0;
    const double done = traffic.reads - probes;
    const Seconds span = std::max(traffic.elapsed, 1e-3);
    // A stall's end books minutes of waiting at once, from no more readers than there were reads.
    const double waiting = std::min(done * traffic.latency() / span, done) + stuck;
    load.reads += (1 - kept) * (done / span + stuck - load.reads);
    load.waiting += (1 - kept) * (waiting - load.waiting);
    in_use_ |= done + stuck > 0;
    reads += done;
    bytes += done * traffic.read_size();
  }
  if (reads > 0) read_size_ = bytes / reads;
}

bool Load::is_read(DevId id) const { return devices_.contains(id) && devices_.at(id).reads >= kFewestReadsPerSecond; }

std::vector<ModelDisk> Load::model_disks(const PoolHealth& pool) const {
  std::vector<ModelDisk> disks;
  for (const auto& [id, device] : pool) {
    if (device.health() == Health::missing) continue;
    const OnDevice load = devices_.contains(id) ? devices_.at(id) : OnDevice{};
    disks.push_back({id, planning_latency(pool, device), device.slots(), load.reads, load.waiting});
  }
  return disks;
}

}  // namespace tierd
