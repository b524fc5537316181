// Copies files and deduplicates them against their copies. Its motive says which, and where to.
#pragma once

#include "policies/steps/step_common.hpp"

namespace tierd {

struct RewriteFiles : StepCommon {
  BytesByClass most;
  bool may_span_ssds = false;  // a demotion, since no chunk can be had on the HDDs alone

  Claim claim() const { return claim_of(motive); }
  bool promotes() const { return claim() != Claim::none; }
  StepTraits traits() const;
  Judgement judge(const Trial& trial, Lessons& lessons) const;
};

}  // namespace tierd
