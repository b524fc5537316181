// What buying disks would do for a pool.
#pragma once

#include <vector>

#include "policies/roles/hardware.hpp"

namespace tierd {

struct NewDisk {
  DeviceClass device_class = DeviceClass::ssd;
  Bytes size = 0;
};

Layout with_disks(Layout layout, const std::vector<NewDisk>& disks);

struct Purchase {
  size_t ssds_needed = 0;  // for every copy of the metadata
  size_t ssds = 0;         // that the pool has, with the new ones
  Bytes metadata = 0;
  Bytes least_size = 0;    // of each
  Bytes advised_size = 0;  // with room for the metadata to double
  double slow_read_share = 0;
};

Purchase assess_purchase(const Layout& layout);

}  // namespace tierd
