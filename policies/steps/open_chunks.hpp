// Has the kernel make file chunks, and plugs them. Those without a claim lie on the HDDs, and await demoted files.
// Those for writes are only anchored.
#pragma once

#include "policies/steps/step_common.hpp"

namespace tierd {

struct ChunkRequest {
  Tier target;
  SizeClass size_class;
  Bytes bytes;
};

struct OpenChunks : StepCommon {
  Claim claim = Claim::fast;
  SizeClass size_class = SizeClass::medium;
  size_t count = 0;
  Bytes bytes = 0;
  std::vector<DevId> destination;
  std::vector<DevId> tier_devices;  // any of which will do
  Bytes most_plugged = 0;           // in other chunks, for as long as the step lasts

  bool promotes() const { return claim != Claim::none; }
  StepTraits traits() const;
  Judgement judge(const Trial& trial, Lessons& lessons) const;
};

}  // namespace tierd
