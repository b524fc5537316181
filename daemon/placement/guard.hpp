// The guard: a child process that raises a fence, works under it, watches the pool, and lifts it. It has no terminal,
// log or database, and goes on if its parent is stopped or killed. This is the parent's end.
#pragma once

#include "base/child.hpp"
#include "placement/guard_protocol.hpp"
#include "placement/supervisor.hpp"
#include "pool/paths.hpp"

namespace tierd {

class Guard {
 public:
  // The caller has written the order's undo record. `reserve` is the file that a reserve is built in.
  Guard(Paths paths, GuardOrder order, int reserve = -1);

  // Passes on what the guard reports within `timeout`, and returns its outcome once it has one. If the guard is
  // killed or suspended, another takes over and lifts the fences.
  std::optional<StepOutcome> poll(Supervisor& supervisor, Seconds timeout);
  // Until it has an outcome. If a fence is still trapped some time after the supervisor began stopping, the guard is
  // left to lift it alone, and this throws UndoBlocked.
  StepOutcome wait(Supervisor& supervisor);
  void ask_to_stop();
  bool fences_are_up() const { return fences_are_up_; }  // those of GuardTask::hold_fences

 private:
  void start(int reserve);

  Paths paths_;
  GuardOrder order_;
  std::optional<Child> child_;
  size_t bytes_read_ = 0;
  std::optional<Seconds> asked_to_stop_at_;
  bool fences_are_up_ = false;
  bool trapped_ = false;
  int takeovers_ = 0;
};

// The child's end.
int serve_as_guard(const Paths& paths);

}  // namespace tierd
