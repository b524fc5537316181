// Judges each move by the chunk map, and remembers what should not be tried again for now.
#pragma once

#include "policies/planner/plan.hpp"

namespace tierd {

class TrackRecord {
 public:
  // `after` is null if the chunk map could not be read.
  Judgement judge(const Step& step, const StepOutcome& outcome, const Layout& before, const Layout* after, Seconds now);
  void start_run() { lessons_.reserved_since_move = false; }

  void inform(PlanOptions& options, Seconds now) const;
  // Why no such step may be taken for now. Trouble with files never holds up the metadata.
  std::optional<std::string> stopped(Seconds now, bool for_files = false) const;
  // When something that is held back may be tried again.
  std::optional<Seconds> next_retry(Seconds now) const;

 private:
  Lessons lessons_;
};

}  // namespace tierd
