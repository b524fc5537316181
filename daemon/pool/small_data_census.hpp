// Finds how much small data each chunk has. It reads a few leaves of metadata for each, and so remembers what it found.
#pragma once

#include <vector>

#include "kernel/btrfs.hpp"

namespace tierd {

class SmallDataCensus {
 public:
  // Samples the chunks that are new or likely to have changed, and some of the rest in turn.
  void take(const Btrfs& btrfs, Layout& layout);

 private:
  struct Sample {
    Bytes start = 0;
    Bytes used = 0;
    Bytes small = 0;
    Bytes small_room = 0;
  };

  std::vector<Sample> samples_;  // by start
  Bytes next_in_turn_ = 0;
};

// For a pool that has had no census. Where there are many chunks, it goes by a random part of them.
// Like the claim of small data, it leaves out the file chunks, whose plugs look the same.
Bytes estimate_small_data(const Btrfs& btrfs, const Layout& layout);

}  // namespace tierd
