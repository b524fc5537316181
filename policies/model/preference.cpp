#include "policies/model/preference.hpp"

namespace tierd {

Preference preference(Role role, Affinity affinity) {
  if (role == Role::prefer_metadata && affinity.tier != Tier::hdd) return Preference::preferred;
  if (affinity == kDataOnSsds && (role == Role::prefer_data || role == Role::data_only)) return Preference::tolerated;
  const bool data = affinity.is_data;
  switch (role) {
    case Role::prefer_data:
      return data ? Preference::preferred : Preference::tolerated;
    case Role::prefer_metadata:
      return Preference::tolerated;
    case Role::metadata_only:
      return data ? Preference::never : Preference::only;
    case Role::data_only:
      return data ? Preference::only : Preference::never;
    case Role::prefer_none:
      return Preference::last_resort;
    case Role::none:
      break;
  }
  return Preference::never;
}

Cost cost(Role role, Affinity affinity) {
  constexpr std::array by_preference{kWanted, kWanted, kTolerated, kLastResort, kForbidden};
  return by_preference.at(static_cast<size_t>(preference(role, affinity)));
}

std::vector<DevId> devices_up_to(const Layout& layout, Affinity affinity, Cost most) {
  std::vector<DevId> ids;
  for (const Device& device : layout.devices) {
    if (cost(device.role, affinity) <= most) ids.push_back(device.id);
  }
  return ids;
}

}  // namespace tierd
