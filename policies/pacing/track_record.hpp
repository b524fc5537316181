// Judges each move by the chunk map, and remembers what should not be tried again for now.
#pragma once

#include <map>
#include <optional>
#include <set>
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
  // Why no such step may be taken for now. Trouble with files never holds up the metadata.
  std::optional<std::string> stopped(Seconds now, bool for_files = false) const;
  // When something that is held back may be tried again.
  std::optional<Seconds> next_retry(Seconds now) const;

 private:
  struct Backoff {
    Seconds until = 0;
    Seconds length = 0;
    void extend(Seconds now);
  };
  struct Setbacks {
    Backoff stop;
    std::string reason;
    int in_a_row = 0;
    int outdated_in_a_row = 0;
  };
  // For demotions, on a pool whose SSDs have the most unallocated space.
  struct HddChunks {
    std::optional<SizeClass> lacking;
    Backoff until_next_try;            // without a new one, since deleted files may have made room
    std::set<SizeClass> made_in_vain;  // nothing has been demoted since
  };
  Setbacks& setbacks() { return setbacks_.at(judging_files_ ? 1 : 0); }

  // `error` is the balance's errno, if any; it explains a verdict but never decides one.
  Judgement judge_move(const MoveChunk& step, const Layout& before, const Layout& after, int error, Seconds now);
  Judgement judge_miss(const MoveChunk& step, const std::string& why, const Layout& after, Seconds now);
  Judgement judge_reserve(const BuildReserve& step);
  Judgement judge_opening(const OpenChunks& step, const Layout& before, const Layout& after, Seconds now);
  Judgement judge_rewrite(const RewriteFiles& step, const StepOutcome& outcome);
  Judgement judge_lack_of_chunk(const RewriteFiles& step, const StepOutcome& outcome, Seconds now);
  Judgement judge_release(const ReleasePlugs& step, const Layout& after, Seconds now);
  Event give_up(const char* cause, const std::string& why, Seconds now);
  void count_setback(const std::string& why, Seconds now);
  void stop(const std::string& why, Seconds now);

  std::map<Bytes, Backoff> stuck_;
  PerKind<int> misses_;
  std::array<Setbacks, 2> setbacks_;  // of chunks, and of files
  HddChunks hdd_chunks_;
  bool judging_files_ = false;
  bool reserved_since_move_ = false;
  bool small_move_overtaken_ = false;
  Seconds no_gathering_until_ = -1;
};

}  // namespace tierd
