// The guard: a child process that raises a fence, works under it, watches the pool, and lifts it. It has no terminal,
// log or database, and goes on if its parent is stopped or killed. This is the parent's end.
#pragma once

#include "base/child.hpp"
#include "levers/reserve.hpp"
#include "pool/paths.hpp"
#include "steps/guard_protocol.hpp"
#include "steps/supervisor.hpp"

namespace tierd {

class Guard {
 public:
  // It first writes the order's undo record. A guard that is to fill a file of its parent is `passed` that.
  Guard(Paths paths, GuardOrder order, const Filesystem& filesystem, Supervisor& supervisor, int passed = -1);

  // Passes on what the guard reports within `timeout`, and returns its outcome once it has one. If the guard is
  // killed or suspended, another takes over and lifts the fences.
  std::optional<StepOutcome> poll(Supervisor& supervisor, Seconds timeout);
  // Until it has an outcome. If a fence is still trapped some time after the supervisor began stopping, the guard is
  // left to lift it alone, and this throws UndoBlocked.
  StepOutcome wait(Supervisor& supervisor);
  void ask_to_stop();
  bool fences_are_up() const { return fences_are_up_; }  // those of HoldBias

 private:
  void start(int passed);

  Paths paths_;
  GuardOrder order_;
  std::optional<Child> child_;
  size_t bytes_read_ = 0;
  std::optional<Seconds> asked_to_stop_at_;
  bool fences_are_up_ = false;
  bool trapped_ = false;
  int takeovers_ = 0;
};

GuardOrder order_for(decltype(GuardOrder::task) task, const StepCommon& bias, const PoolFacts& facts);
// Drops the undo record, once the guard has an outcome. Throws where it failed, or could not lift a fence.
void settle_step(const StepOutcome& outcome, const Filesystem& filesystem, const Store& store, Supervisor& supervisor);

// The child's end.
int serve_as_guard(const Paths& paths);

}  // namespace tierd
