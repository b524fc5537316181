// The steps that let new data land on the SSDs, besides the drains, which are moves of strays. Where none can be found,
// new data goes to the HDDs, and the pool is none the worse.
#pragma once

#include "policies/planner/stepper.hpp"

namespace tierd {

class RoomSteps {
 public:
  RoomSteps(const Layout& layout, const PlanOptions& options, Stepper& stepper);

  bool has_work() const { return to_open_.total() > 0 || !to_compact_.empty(); }
  // A writer may be waiting for it, so it goes before the moves of data, as far as it needs no drain to come first.
  std::optional<Step> next_urgent();
  std::optional<Step> next();

 private:
  std::optional<Step> open(size_t chunks_to_come);

  const Layout& layout_;
  const bool is_urgent_;
  Stepper& stepper_;
  BytesByClass to_open_;
  BytesByClass ready_;
  std::deque<Bytes> to_compact_;
};

}  // namespace tierd
