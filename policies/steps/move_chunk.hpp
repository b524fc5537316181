// Balances one chunk, so that its contents land on its target tier.
#pragma once

#include "policies/steps/step_common.hpp"

namespace tierd {

struct MoveChunk : StepCommon {
  Chunk chunk;
  std::vector<DevId> destination;
  std::vector<Stripe> aim;  // of a compaction: the places that it is to take
  FenceTiming timing = FenceTiming::whole_move;
  bool fits_existing_chunks = false;  // so no new one is expected
  bool may_allocate = true;           // no quota limit or automatic reclaim rules out a hold
  std::vector<DevId> steered_to;      // any of which will do; empty unless the gaps on the others are to be held
  bool small_extents_only = false;
  Plugging plugging;

  StepTraits traits() const;
  Judgement judge(const Trial& trial, Lessons& lessons) const;
  Judgement judge_move(const Layout& before, const Layout& after, int error, Seconds now, Lessons& lessons) const;
  Judgement judge_miss(const std::string& why, const Layout& after, Seconds now, Lessons& lessons) const;
};

}  // namespace tierd
