// How much each part of each file costs the disks, from a sample of the reads that reach them.
// A backup, or a film that is played once, only ever goes forward in a file. So it is going back that makes heat.
#pragma once

#include <map>

#include "policies/files/tunables.hpp"
#include "policies/model/file_extent.hpp"

namespace tierd {

struct Region {
  FileId file;
  uint64_t index = 0;
  Bytes length = tunables::kLongestHeatRegion;

  FileRange range() const { return {index * length, (index + 1) * length}; }
  auto operator<=>(const Region&) const = default;
};

struct SampledRead {
  FileId file;
  Bytes offset = 0;
  Bytes length = 0;
  double weight = 1;  // the number of reads that it stands for
  Seconds time = 0;   // wall time
};

struct Heat {
  double reads = 0;
  double seeks = 0;    // the reads that did not go on from the one before
  double rereads = 0;  // the samples that went back
  Seconds last_read = 0;
  Bytes position = 0;
  Seconds positioned_at = 0;
  bool promoted = false;

  bool is_reread() const { return rereads >= tunables::kLeastRereads; }
};

class HeatTable {
 public:
  using Regions = std::map<Region, Heat>;

  HeatTable() = default;
  HeatTable(Regions regions, Seconds cooled_at) : regions_(std::move(regions)), cooled_at_(cooled_at) {}

  // The scarcer the space for hot files is, the shorter the regions are. Those that were promoted keep their length.
  void fit_to(Bytes space);
  Region note(const SampledRead& read);
  // Lets heat fade for the time and the reads that have passed.
  void cool(Seconds now);
  void set_promoted(const Region& region, bool promoted) { regions_[region].promoted = promoted; }

  const Regions& regions() const { return regions_; }
  Seconds cooled_at() const { return cooled_at_; }

 private:
  Region region_of(const SampledRead& read) const;
  void forget_the_coldest();

  Regions regions_;
  Bytes region_length_ = tunables::kLongestHeatRegion;
  std::map<FileId, Bytes> positions_;  // of the latest sample in each file that is being read
  Seconds cooled_at_ = 0;
  double new_samples_ = 0;  // of regions that are read again
};

}  // namespace tierd
