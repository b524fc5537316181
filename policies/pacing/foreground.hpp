// What a pool's readers feel of a move, from the read counters of all its disks together.
#pragma once

#include <vector>

#include "policies/reads/traffic.hpp"

namespace tierd {

class Foreground {
 public:
  // Long enough to hold several reads of a busy HDD, short enough to show the burst of a commit.
  static constexpr Seconds kWindow = 0.25;

  void step_begins(const RequestCounters& reads, Seconds now);
  bool window_is_over(Seconds now) const { return now - window_began_ >= kWindow; }
  void end_window(const RequestCounters& reads, Seconds now);
  // Returns the latency in the step's worse moments. Its mean would hide them.
  Seconds step_ends(const RequestCounters& reads, Seconds now);

  // Of the reads since the step, which are all somebody else's. Empty once they have ceased.
  std::optional<Seconds> latency_since_step(const RequestCounters& reads, Seconds now);

 private:
  RequestCounters last_seen_;
  RequestCounters after_step_;
  Seconds window_began_ = 0;
  std::vector<Seconds> windows_;
  std::optional<Seconds> last_read_;
};

}  // namespace tierd
