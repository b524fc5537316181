// Turns unallocated space into nearly empty data chunks, where no fence can hide it.
#pragma once

#include "policies/steps/step_common.hpp"

namespace tierd {

struct BuildReserve : StepCommon {
  Bytes bytes = 0;
  Bytes smallest_chunk = 0;

  StepTraits traits() const;
  Judgement judge(const Trial& trial, Lessons& lessons) const;
};

}  // namespace tierd
