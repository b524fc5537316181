// What the guard does with an order. However it ends, every fence is lifted, or the outcome says that it is not.
#pragma once

#include "placement/guard_protocol.hpp"
#include "placement/supervisor.hpp"

namespace tierd {

class GuardLink : public Supervisor {
 public:
  // True once the parent has asked for a stop, or has died.
  virtual bool wait_for_stop(Seconds timeout) = 0;
  virtual bool parent_is_suspended() = 0;
  virtual void fences_are_up() = 0;
};

StepOutcome carry_out(const GuardOrder& order, GuardLink& link);

}  // namespace tierd
