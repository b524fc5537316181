// The steps that bring files to where they belong, as far as the claims allow.
#pragma once

#include "policies/planner/stepper.hpp"

namespace tierd {

class FileSteps {
 public:
  FileSteps(const Layout& layout, const PlanOptions& options, Stepper& stepper);

  // Of the files that may move, whether or not a step can be found for them.
  Bytes bytes() const;
  Seconds estimate() const;
  bool has_work() const { return bytes() > 0 || release_.has_value(); }
  // These go before any chunk moves: a balance would write plugs out in full, and a reserve is built only once.
  std::optional<Step> next_urgent();
  std::optional<Step> next();
  // Why next() found none, if files are waiting for a chunk or for free space.
  std::optional<Obstacle> obstacle() const { return obstacle_; }
  bool demotion_waits() const { return to_demote_ > 0; }

 private:
  struct Promotion {
    Motive motive;
    BytesByClass wanted;
    BytesByClass room;
  };
  std::optional<Step> demotion();
  std::optional<Step> open_chunks(Promotion& promotion, Bytes enough);
  RewriteFiles rewrite(Motive motive, const BytesByClass& most) const;

  const PlanOptions& options_;
  Stepper& stepper_;
  std::vector<Promotion> promotions_;
  Bytes to_demote_;
  std::optional<SizeClass> hdds_lack_chunk_;
  std::optional<ReleasePlugs> release_;
  std::optional<Obstacle> obstacle_;
};

}  // namespace tierd
