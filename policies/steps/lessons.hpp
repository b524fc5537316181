// What the judges of earlier steps have learnt, and what must not be tried again for now.
#pragma once

#include <map>
#include <set>

#include "policies/steps/outcome.hpp"

namespace tierd {

struct Backoff {
  Seconds until = 0;
  Seconds length = 0;
  void extend(Seconds now) {
    length = std::clamp(2 * length, tunables::kFirstBackoff, tunables::kLongestBackoff);
    until = now + length;
  }
};

struct Lessons {
  struct Setbacks {
    Backoff stop;
    std::string reason;
    int in_a_row = 0;
    int outdated_in_a_row = 0;
  };
  // For demotions, on a pool whose SSDs have the most unallocated space.
  struct HddChunks {
    std::optional<SizeClass> lacking;
    Backoff until_next_try;                       // without a new one, since deleted files may have made room
    std::set<SizeClass> opened_without_progress;  // nothing has been demoted since
  };

  std::map<Bytes, Backoff> stuck;
  PerKind<int> misses;
  std::array<Setbacks, 2> all_setbacks;  // of chunks, and of files
  HddChunks hdd_chunks;
  bool judging_files = false;
  bool reserved_since_move = false;
  bool steered_move_overtaken = false;
  Seconds no_gathering_until = -1;

  Setbacks& setbacks() { return all_setbacks.at(judging_files ? 1 : 0); }
  void count_setback(const std::string& why, Seconds now);
  void stop(const std::string& why, Seconds now);
  Event give_up(const char* cause, const std::string& why, Seconds now);
  Judgement count_miss(const std::string& why, Seconds now) { return {.event = give_up("fence-missed", why, now)}; }
};

}  // namespace tierd
