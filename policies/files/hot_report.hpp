// Which files cost the HDDs most, and how much SSD would take what share of their reads.
#pragma once

#include <functional>
#include <vector>

#include "policies/files/heat.hpp"

namespace tierd {

struct HotFile {
  FileId id;
  double reads = 0;
  double seeks = 0;
  Bytes hot_bytes = 0;  // of the regions that were read again
};

struct SsdGain {
  Bytes size = 0;
  double share = 0;  // of all reads of the HDDs
};

struct HotReport {
  std::vector<HotFile> files;  // the most seeks first
  std::vector<SsdGain> gains;  // by size
  double reads_made_once = 0;

  // Of all reads of the HDDs, with so much space for hot files.
  double share_with(Bytes space) const;
};

// `size_of` gives the bytes of a region that lie on the HDDs.
HotReport report_heat(const HeatTable& table, double other_reads, const std::function<Bytes(const Region&)>& size_of);

}  // namespace tierd
