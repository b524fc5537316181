#include "policies/headway.hpp"

#include <algorithm>
#include <utility>

#include "policies/plan.hpp"

namespace tierd {

void Headway::note(const Event& event) {
  just_moved_ = event.kind == "move" && event.reason != "stuck" && event.reason != name(Motive::compaction);
}

bool Headway::is_lost(size_t strays) {
  if (strays < fewest_) fruitless_moves_ = 0;
  fewest_ = std::min(fewest_, strays);
  if (strays >= std::exchange(last_, strays) && just_moved_) ++fruitless_moves_;
  return fruitless_moves_ > tunables::kFruitlessMoves;
}

}  // namespace tierd
