#include "policies/roles/hardware.hpp"

#include <algorithm>

namespace tierd {
namespace {

Classification classify_disk(const PhysicalDisk& disk) {
  const bool spins = disk.rotational.value_or(true);
  // Bridges, hypervisors and controllers claim to rotate whatever is behind them.
  const DeviceClass if_flash = spins ? DeviceClass::unknown : DeviceClass::ssd;
  const std::string flag = spins ? "rotational" : "not rotational";
  const std::string unreliable = spins ? ", whose rotational flag proves nothing" : ", not rotational";
  switch (disk.attachment) {
    case Attachment::nvme:
      return {spins ? DeviceClass::hdd : DeviceClass::ssd, false, spins, "NVMe, " + flag};
    case Attachment::ram:
      return {DeviceClass::ssd, true, false, "backed by RAM"};
    case Attachment::removable:
      return {if_flash, true, false, "removable" + unreliable};
    case Attachment::usb:
      return {if_flash, true, spins, "on USB" + unreliable};
    case Attachment::virtual_disk:
      return {if_flash, false, spins, "a virtual disk" + unreliable};
    case Attachment::raid_controller:
      return {if_flash, false, spins, "behind a RAID controller" + unreliable};
    case Attachment::network:
      return {DeviceClass::unknown, false, true, "reached over the network"};
    case Attachment::direct:
      break;
  }
  if (!disk.rotational) return {DeviceClass::unknown, false, true, "without a rotational flag"};
  return {spins ? DeviceClass::hdd : DeviceClass::ssd, false, spins, flag};
}

}  // namespace

Classification classify(const std::vector<PhysicalDisk>& disks) {
  if (disks.empty()) return {.evidence = "no disk was found beneath it"};
  Classification whole;
  std::vector<DeviceClass> classes;
  whole.evidence = join(disks, "; ", [&](const PhysicalDisk& disk) {
    const Classification part = classify_disk(disk);
    classes.push_back(part.device_class);
    whole.temporary |= part.temporary;
    whole.bulk |= part.bulk;
    return disk.name + " is " + part.evidence;
  });
  if (std::ranges::count(classes, classes.front()) == std::ssize(classes)) whole.device_class = classes.front();
  return whole;
}

Classification overridden(Classification detected, DeviceClass by_hand) {
  detected.device_class = by_hand;
  detected.bulk = by_hand != DeviceClass::ssd;
  detected.evidence = "set in the config (" + detected.evidence + ")";
  return detected;
}

Role detected_role(const Classification& device, bool pool_has_bulk_device) {
  const bool fast = device.device_class == DeviceClass::ssd && !device.temporary;
  return fast && pool_has_bulk_device ? Role::prefer_metadata : Role::prefer_data;
}

}  // namespace tierd
