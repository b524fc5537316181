// Plans, takes one step, checks it against the chunk map, and plans again, until nothing is left to do.
#pragma once

#include "kernel/lock.hpp"
#include "policies/track_record.hpp"
#include "service/step_runner.hpp"

namespace tierd {

struct Convergence {
  Survey survey;
  Plan plan;
  size_t moves = 0;
  Bytes bytes_moved = 0;
  bool reserve_parked = false;
};

class Converger {
 public:
  explicit Converger(Paths paths) : paths_(std::move(paths)), store_(paths_.state_dir) {}

  // Returns the pool as it is left, with every fence lifted.
  Convergence run(const Pool& pool, const Lock& acting, Supervisor& supervisor);

  // Takes the survey anew if it set any. The caller holds the `acting` lock.
  void set_hints(Survey& survey, Supervisor& supervisor) const;

  // The next step, in the light of how earlier ones went.
  Plan plan(const Survey& survey, bool reserve_held = false) const;
  std::optional<Seconds> next_retry() const;

 private:
  Survey resurvey(const Pool& pool) const;
  // False if the run should end.
  bool take_step(Convergence& state, Reserve& reserve, Supervisor& supervisor);
  std::optional<Event> judge(const Step& step, const StepOutcome& outcome, const Survey& before, Convergence& state);

  Paths paths_;
  Store store_;
  TrackRecord track_record_;
};

// Asks the daemon, or waits for another command, to let go of the pool. Empty if the supervisor stops first.
std::optional<Lock> wait_for_turn(const Filesystem& filesystem, Supervisor& supervisor);

}  // namespace tierd
