// News of block devices that come, go or change, straight from the kernel.
#pragma once

#include <memory>
#include <set>
#include <string>

struct udev;
struct udev_monitor;

namespace tierd {

class HotplugMonitor {
 public:
  HotplugMonitor();
  int fd() const;                 // negative where there is no such news, as in a container
  std::set<std::string> drain();  // the devices' names

 private:
  std::shared_ptr<udev> context_;
  std::shared_ptr<udev_monitor> monitor_;
};

}  // namespace tierd
