// Which disks to read a block from. An avoided disk gets no reads, and no samples is not recovery.
#pragma once

#include "policies/reads/chooser.hpp"

namespace tierd {

class ProbeSchedule {
 public:
  // Only disks whose mirror partners are being read, so that an idle pool's disks may sleep.
  std::vector<DevId> due(const ReadInputs& inputs);

 private:
  std::map<DevId, Seconds> next_;
};

}  // namespace tierd
