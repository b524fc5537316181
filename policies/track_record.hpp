// Judges each move by the chunk map, and remembers what should not be tried again for now.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "policies/event.hpp"
#include "policies/plan.hpp"

namespace tierd {

class TrackRecord {
 public:
  // `error` is the balance's errno, if any; it explains a verdict but never decides one.
  Event judge_move(const Step& step, const Layout& before, const Layout& after, int error, Seconds now);
  // The fence did not stand when the kernel made a chunk.
  Event note_miss(const Step& step, const std::string& why, Seconds now);
  // The same, but the chunk has moved all the same, and part of it will have to move again.
  Event note_overflow(const Step& step, Seconds now);
  Event note_cancelled(const Step& step, Seconds now);
  Event note_reserve(const Step& step);
  Event note_outdated(const std::string& why, Seconds now);
  Event note_abort(const char* cause, const std::string& why, Seconds now);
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
  void count_setback(const std::string& why, Seconds now);
  void stop(const std::string& why, Seconds now);

  std::map<Bytes, Backoff> stuck_;
  PerKind<int> misses_;
  Backoff stop_;
  std::string stop_reason_;
  int setbacks_in_a_row_ = 0;
  int outdated_in_a_row_ = 0;
  bool reserved_since_move_ = false;
  Seconds no_gathering_until_ = -1;
};

}  // namespace tierd
