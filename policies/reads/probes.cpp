#include "policies/reads/probes.hpp"

#include "policies/reads/tunables.hpp"

namespace tierd {
namespace {

// A healthy HDD beside an SSD is left to sleep. Between disks of one class, only a measurement tells which is faster.
bool is_in_doubt(const HealthWatch& device, const HealthWatch& partner, const OfferedPolicies& offered) {
  if (device.sick()) return true;
  if (!offered.has("devid") || device.device_class() != partner.device_class()) return false;
  if (device.device_class() == DeviceClass::hdd) return device.service_time().value_or(0) > tunables::kHddCeiling;
  return offered.current.mode == "devid" || !device.service_time();
}

}  // namespace

std::vector<DevId> ProbeSchedule::due(const ReadInputs& inputs) {
  std::vector<DevId> ids;
  if (!inputs.load.in_use()) return ids;
  for (const auto& entry : inputs.health) {
    const DevId id = entry.first;
    const HealthWatch& device = entry.second;
    if (inputs.now < next_[id] || inputs.load.is_read(id) || device.reads_in_flight() > 0 ||
        device.health() == Health::missing)
      continue;
    const auto calls_for_probe = [&](DevId partner) {
      return inputs.load.is_read(partner) && inputs.health.contains(partner) &&
             is_in_doubt(device, inputs.health.at(partner), inputs.offered);
    };
    const auto is_read_without_it = [&](const Mirror& mirror) {
      return std::ranges::count(mirror.copies, id) > 0 && std::ranges::any_of(mirror.copies, calls_for_probe);
    };
    if (std::ranges::none_of(inputs.mirrors, is_read_without_it)) continue;
    next_[id] =
        inputs.now + tunables::kProbeInterval / (device.improving() ? 2 : 1) - tunables::kCloseWatchInterval / 2;
    ids.push_back(id);
  }
  return ids;
}

}  // namespace tierd
