// Finds what the data chunks hold. It reads a few leaves of metadata for each, and so remembers what it found.
#pragma once

#include <map>

#include "files/rules.hpp"
#include "levers/gaps.hpp"

namespace tierd {

class Census {
 public:
  // Samples the chunks that are new or likely to have changed, and some of the rest in turn. `held_gaps` is the file of
  // a run of moves, or negative.
  void take(const Btrfs& btrfs, Layout& layout, int held_gaps);
  // Finds whose the small extents are, for a bounded time. True if it has learnt anything.
  bool appraise(const Btrfs& btrfs, Layout& layout, const FileRules& rules, const std::function<bool()>& stopping);
  bool has_more_to_appraise() const { return has_more_; }

 private:
  struct Sample {
    Bytes start = 0;
    Bytes used = 0;
    Contents contents;
  };
  struct Appraisal {
    Bytes used = 0;
    Worth worth;
  };
  void recall_appraisals(Layout& layout);

  std::vector<Sample> samples_;  // by start
  Bytes next_in_turn_ = 0;
  std::map<Bytes, Appraisal> appraisals_;
  FileRules appraised_under_;
  bool has_more_ = false;
};

// The share of the small extents that belongs to large files, mostly by compression. It takes a few seconds at most.
double estimate_bulk_share(const Btrfs& btrfs, const Layout& layout);

}  // namespace tierd
