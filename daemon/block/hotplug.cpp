#include "block/hotplug.hpp"

#include <libudev.h>

#include "block/udev_lock.hpp"

namespace tierd {

HotplugMonitor::HotplugMonitor() : context_(udev_new(), udev_unref) {
  const auto lock = lock_udev();
  monitor_.reset(udev_monitor_new_from_netlink(context_.get(), "kernel"), udev_monitor_unref);
  if (!monitor_) return;
  udev_monitor_filter_add_match_subsystem_devtype(monitor_.get(), "block", nullptr);
  if (udev_monitor_enable_receiving(monitor_.get()) < 0) monitor_.reset();
}

int HotplugMonitor::fd() const { return monitor_ ? udev_monitor_get_fd(monitor_.get()) : -1; }

std::set<std::string> HotplugMonitor::drain() {
  const auto lock = lock_udev();
  std::set<std::string> names;
  while (udev_device* device = udev_monitor_receive_device(monitor_.get())) {
    if (const char* name = udev_device_get_sysname(device)) names.insert(name);
    udev_device_unref(device);
  }
  return names;
}

}  // namespace tierd
