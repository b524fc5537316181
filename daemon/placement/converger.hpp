// Plans, takes one step, checks it against the chunk map, and plans again, until nothing is left to do.
#pragma once

#include "base/clock.hpp"
#include "placement/pool_access.hpp"
#include "policies/pacing/track_record.hpp"

namespace tierd {

struct Convergence {
  Survey survey;
  Plan plan;
  size_t steps_taken = 0;
  size_t moves = 0;
  Bytes bytes_moved = 0;  // in chunks
  Bytes files_moved = 0;
  bool reserve_parked = false;
  std::optional<Event> gain;  // for the caller to report last
};

class Converger {
 public:
  Converger(const PoolAccess& access, const MemoryWriter& store, const Clock& clock)
      : access_(access), store_(store), clock_(clock) {}

  // Returns the pool as it is left, with every fence lifted.
  Convergence run(const Pool& pool, const Lock& acting, Supervisor& supervisor);

  // Takes the survey anew if it set any. The caller holds the `acting` lock.
  void set_hints(Survey& survey, Supervisor& supervisor) const;

  // The next step, in the light of how earlier ones went.
  Plan plan(const Survey& survey, bool reserve_held = false) const;
  std::optional<Seconds> next_retry() const { return track_record_.next_retry(clock_.uptime()); }

 private:
  Survey resurvey(const Pool& pool, const ReadOptions& options = {}) const;
  bool let_go_of_gaps(Convergence& state);  // true if any were held
  Supervisor::Verdict take_steps(Convergence& state, Supervisor& supervisor);
  StepEnd take_step(Convergence& state, Supervisor& supervisor);

  const PoolAccess& access_;
  const MemoryWriter& store_;
  const Clock& clock_;
  TrackRecord track_record_;
};

}  // namespace tierd
