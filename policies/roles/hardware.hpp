// What a member device is, judged from the physical disks beneath it, and the role that follows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policies/model/layout.hpp"

namespace tierd {

enum class DeviceClass { unknown, ssd, hdd };
constexpr auto names_of(DeviceClass) { return std::array{"unknown", "ssd", "hdd"}; }

enum class Attachment { direct, nvme, usb, removable, ram, virtual_disk, raid_controller, network };

struct PhysicalDisk {
  std::string name;
  Attachment attachment = Attachment::direct;
  std::optional<bool> rotational;
};

struct Classification {
  DeviceClass device_class = DeviceClass::unknown;
  bool temporary = false;  // may be gone tomorrow
  bool bulk = false;       // a slower place where data may live for good
  std::string evidence;
};

Classification classify(const std::vector<PhysicalDisk>& disks);
Classification overridden(Classification detected, DeviceClass by_hand);
Role detected_role(const Classification& device, bool pool_has_bulk_device);

}  // namespace tierd
