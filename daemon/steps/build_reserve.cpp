// See policies/steps/build_reserve.hpp.
#include "steps/executor.hpp"

namespace tierd {

StepOutcome execute(const BuildReserve& step, const Execution& execution) {
  const int reserve = execution.reserve.descriptor(Btrfs(execution.survey.pool.filesystem));
  return execution.under_guard(order_for(step, step, execution.survey), reserve);
}

// The file is the parent's, and so outlasts the hold.
StepOutcome carry_out(const BuildReserve& step, GuardedStep& guard, const Btrfs& btrfs) {
  guard.raise();
  grow_reserve(btrfs, guard.hold(btrfs, Fd(dup(kPassedDescriptor)), ~Bytes{0}), step.bytes, step.smallest_chunk);
  return {};
}

}  // namespace tierd
