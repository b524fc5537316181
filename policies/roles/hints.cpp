#include "policies/roles/hints.hpp"

#include <algorithm>

#include "policies/model/preference.hpp"

namespace tierd {
namespace {

Role usual_hint(const Layout& layout, const Device& device) {
  return would_double_up(layout, device) || misranks(layout, device) ? Role::prefer_data : device.role;
}

}  // namespace

bool would_double_up(const Layout& layout, const Device& device) {
  if (device.role_by_hand || device.role != Role::prefer_metadata) return false;
  const auto takes_metadata_on_same_disk = [&](const Device& other) {
    return (other.id < device.id || other.role_by_hand) && cost(other.role, kMetadataOnSsds) == kWanted &&
           other.shares_disk_with(device);
  };
  return layout.profile(Kind::metadata) == Profile::dup ||
         std::ranges::any_of(layout.devices, takes_metadata_on_same_disk);
}

bool misranks(const Layout& layout, const Device& device) {
  const auto tolerates_data = [](const Device& other) {
    return cost(other.role, kDataOnHdds) > kWanted && cost(other.role, kDataOnHdds) < kForbidden;
  };
  return layout.data_only_ranks_last && device.role == Role::data_only &&
         std::ranges::any_of(layout.devices, tolerates_data);
}

std::vector<HintChange> hint_changes(const Layout& layout) {
  std::vector<HintChange> changes;
  for (const Device& device : layout.devices) {
    const Role wanted = usual_hint(layout, device);
    if (device.hint && *device.hint != wanted) changes.push_back({device.id, *device.hint, wanted});
  }
  // Devices are opened to a kind before others are closed to it, so that it always has somewhere to go.
  std::ranges::stable_sort(changes, {}, [](const HintChange& change) {
    return std::max(cost(change.to, kDataOnHdds), cost(change.to, kMetadataOnSsds));
  });
  return changes;
}

std::vector<HintChange> hints_for_promotion(const Layout& layout) {
  std::vector<HintChange> changes;
  for (const Device& device : layout.devices) {
    if (!device.hint) continue;
    const Role usual = usual_hint(layout, device);
    if (cost(usual, kDataOnHdds) == kWanted) changes.push_back({device.id, usual, Role::prefer_none});
  }
  return changes;
}

std::string describe(const HintChange& change) {
  return "the hint of " + devids_text({change.devid}) + " from " + name(change.from) + " to " + name(change.to);
}

}  // namespace tierd
