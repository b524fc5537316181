// Judges each move by the chunk map, and remembers what should not be tried again for now.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "policies/pacing/outcome.hpp"
#include "policies/planner/plan.hpp"

namespace tierd {

class TrackRecord {
 public:
  // `after` is null if the chunk map could not be read.
  Judgement judge(const Step& step, const StepOutcome& outcome, const Layout& before, const Layout* after, Seconds now);
  void start_run() { reserved_since_move_ = false; }

  void inform(PlanOptions& options, Seconds now) const;
  // Why no step may be taken for now.
  std::optional<std::string> stopped(Seconds now) const;
  // When something that is held back may be tried again.
  std::optional<Seconds> next_retry(Seconds now) const;

 private:
  struct Backoff {
    Seconds until = 0;
    Seconds length = 0;
    void extend(Seconds now);
  };
  // `error` is the balance's errno, if any; it explains a verdict but never decides one.
  Judgement judge_move(const MoveChunk& step, const Layout& before, const Layout& after, int error, Seconds now);
  Judgement judge_miss(const MoveChunk& step, const std::string& why, const Layout& after, Seconds now);
  Judgement judge_reserve(const BuildReserve& step);
  Event give_up(const char* cause, const std::string& why, Seconds now);
  void count_setback(const std::string& why, Seconds now);
  void stop(const std::string& why, Seconds now);

  std::map<Bytes, Backoff> stuck_;
  PerKind<int> misses_;
  Backoff stop_;
  std::string stop_reason_;
  int setbacks_in_a_row_ = 0;
  int outdated_in_a_row_ = 0;
  bool reserved_since_move_ = false;
  bool small_move_overtaken_ = false;
  Seconds no_gathering_until_ = -1;
};

}  // namespace tierd
