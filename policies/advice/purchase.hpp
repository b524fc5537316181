// What buying disks would do for a pool, and how large its SSDs should be.
#pragma once

#include <vector>

#include "policies/claims/claims.hpp"
#include "policies/roles/hardware.hpp"

namespace tierd {

struct NewDisk {
  DeviceClass device_class = DeviceClass::ssd;
  Bytes size = 0;
};

// Also gives the members the roles that would then be detected.
void add_disks(Layout& layout, const std::vector<NewDisk>& disks);

// Amounts of data and metadata count each byte once.
struct Purchase {
  size_t ssds_needed = 0;  // for every copy of the metadata
  size_t ssds = 0;         // that the pool has, with the new ones
  Bytes metadata = 0;
  Bytes least_size = 0;    // of each
  Bytes advised_size = 0;  // with room for the metadata to double
  double slow_read_share = 0;

  Bytes small_data = 0;
  size_t ssds_needed_with_small = 0;
  Bytes advised_size_with_small = 0;

  // Of all the SSDs together.
  Bytes ssd_space = 0;
  Bytes idle = 0;  // neither metadata, nor its room, nor data that stays
  Bytes idle_with_small = 0;
};

// The last `added` devices are new, and the sizes do not depend on them. `metadata_room` is the config's.
// `small_data` is what lies outside the file chunks.
Purchase assess_purchase(const Layout& layout, size_t added, std::optional<Bytes> metadata_room, Bytes small_data);

}  // namespace tierd
