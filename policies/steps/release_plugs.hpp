// Frees the plugs of file chunks. With the last anchor goes the subvolume that held it.
#pragma once

#include "policies/steps/step_common.hpp"

namespace tierd {

struct ReleasePlugs : StepCommon {
  std::vector<Bytes> abandoned;  // starts of chunks that lose their anchors too
  std::vector<Bytes> unplugged;
  std::vector<Bytes> unanchored;  // that were room for writes

  StepTraits traits() const;
  Judgement judge(const Trial& trial, Lessons& lessons) const;
};

}  // namespace tierd
