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
  // `failure` is what the kernel said, if anything; it explains a verdict but never decides one.
  Event judge_move(const Step& step, const Layout& before, const Layout& after, const std::string& failure,
                   Seconds now);
  Event note_reserve(const Step& step);
  Event note_outdated(const std::string& why, Seconds now);
  Event note_abort(const std::string& why, Seconds now);
  void start_run() { reserved_since_move_ = false; }
  void note_migration_over() { long_migration_ = false; }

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
  Backoff stop_;
  std::string stop_reason_;
  int setbacks_in_a_row_ = 0;
  int outdated_in_a_row_ = 0;
  bool reserved_since_move_ = false;
  bool long_migration_ = false;
  Seconds writer_busy_until_ = -1;
  Seconds no_gathering_until_ = -1;
};

}  // namespace tierd
