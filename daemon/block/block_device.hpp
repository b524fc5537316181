// A block device and the stack beneath it. All of it works where no udevd runs, bar the stable paths.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "policies/roles/hardware.hpp"

namespace tierd {

struct BlockDevice {
  std::string name;  // as in /sys/class/block
  dev_t number = 0;
  std::vector<PhysicalDisk> disks;
  std::string hardware_id;  // the same after a reboot; empty if the disks have none
  std::string model;
  std::string serial;
  bool vanished =
      false;  // it, or a disk beneath it, has dropped off its bus; up to 6.12 at least, btrfs does not notice
};

std::optional<dev_t> device_number(const std::string& path);
std::optional<BlockDevice> block_device(dev_t number);
std::optional<BlockDevice> block_device(const std::string& name);
Bytes capacity_of(const std::string& name);
std::optional<std::string> stable_path(dev_t number);

}  // namespace tierd
