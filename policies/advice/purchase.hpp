// What buying disks would do for a pool, and how large its SSDs should be.
#pragma once

#include <functional>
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

  // Only where disks are to be bought.
  std::optional<Bytes> bulk;  // of the small data, what is parts of large files
  struct Prediction {
    Bytes size = 0;  // of each SSD
    double read_share = 0;
  };
  std::vector<Prediction> predictions;
};

// The last `added` devices are new, and the sizes do not depend on them. `metadata_room` is the config's.
// `small_data` is what lies outside the file chunks.
Purchase assess_purchase(const Layout& layout, size_t added, std::optional<Bytes> metadata_room, Bytes small_data);

// For SSDs of the size that was named, and for smaller and larger ones. `share_with` gives the share of the HDDs' reads
// that so much space for files would take, and `metadata_share` is that of the metadata.
std::vector<Purchase::Prediction> predict_reads(const Layout& layout, const Purchase& purchase, Bytes named_size,
                                                double metadata_share, const std::function<double(Bytes)>& share_with);

}  // namespace tierd
