// What holds for every step in a guard: it is watched, and however it ends, its bias is lifted or the outcome says so.
#pragma once

#include <list>

#include "levers/bias.hpp"
#include "levers/space_hold.hpp"
#include "steps/guard_protocol.hpp"

namespace tierd {

// The world outside the guard's process. Tests substitute it.
class GuardLink : public Reporter {
 public:
  // True once the parent has asked for a stop, or has died.
  virtual bool wait_for_stop(Seconds timeout) = 0;
  virtual bool parent_is_suspended() = 0;
  virtual void fences_are_up() = 0;
  virtual Degradation degradation() = 0;
  virtual bool has_queued_command() = 0;
};

// Ends the step early. On the way out any balance is killed, then the bias is lifted, and then the holds go.
[[noreturn]] void interrupt(StepEnd end, const std::string& detail = "");

class GuardedStep {
 public:
  GuardedStep(const GuardOrder& own_order, BiasedPool& pool, GuardLink& own_link, Clock& clock)
      : order(own_order),
        link(own_link),
        pool_(pool),
        clock_(clock),
        bias_(pool, clock, order.bias, std::holds_alternative<LiftBias>(order.task)) {}

  StepOutcome run(const std::function<StepOutcome()>& work);

  bool has_bias() const { return !order.bias.fences.empty() || !order.bias.hints.empty(); }
  bool is_raised() const { return bias_.is_up(); }
  void raise();
  void lift();
  SpaceHold& hold(const Btrfs& btrfs, Fd file, Bytes cap);
  void drop_holds();
  HoldLimits limits(Bytes cap);

  // Interrupts the step if it must not go on. It may be called as often as one likes.
  void check();
  void check_space();
  void yield_to_queued_command();

  const GuardOrder& order;
  GuardLink& link;
  Bytes own_claim = 0;  // what a balance will allocate, which is no sign of a writer

 private:
  void check_now();

  BiasedPool& pool_;
  Clock& clock_;
  RaisedBias bias_;
  std::list<SpaceHold> holds_;
  std::optional<SpaceWatch> space_;
  Seconds next_check_ = 0;
  std::optional<Seconds> fenced_at_;
  Seconds fenced_for_ = 0;
};

}  // namespace tierd
