#include "policies/pacing/progress_guard.hpp"

#include <algorithm>
#include <utility>

namespace tierd {

void ProgressGuard::step_ended(const Step& step, const Judgement& judgement) {
  just_moved_ = judgement.chunk_moved() && common(step).motive != Motive::compaction;
}

bool ProgressGuard::stalled(size_t strays) {
  if (strays < fewest_) fruitless_moves_ = 0;
  fewest_ = std::min(fewest_, strays);
  if (strays >= std::exchange(last_, strays) && just_moved_) ++fruitless_moves_;
  return fruitless_moves_ > tunables::kFruitlessMoves;
}

}  // namespace tierd
