// Counts the moves that repeat earlier work, which `mover.daily_budget` limits. A first migration is not counted.
#pragma once

#include "policies/planner/plan.hpp"

namespace tierd {

struct RepeatMoves {
  std::string settled_roles;  // with which the first migration ended; other roles begin a new one
  Seconds day_began = 0;      // wall time
  Bytes moved = 0;
  bool operator==(const RepeatMoves&) const = default;
};

class Budget {
 public:
  void recall(RepeatMoves record) { record_ = std::move(record); }
  const RepeatMoves& record() const { return record_; }

  void set_roles(std::string roles) { roles_ = std::move(roles); }
  // The first migration ends when the pool has got as far as it can, or when a rival has undone some of it.
  void note_plan(const Plan& plan);
  void note_rival() { misplaced_at_rival_ = last_misplaced_; }
  void note_move(Bytes bytes, Seconds wall_time);
  Bytes spent_today(Seconds wall_time);

 private:
  RepeatMoves record_;
  std::string roles_;
  Bytes last_misplaced_ = 0;
  std::optional<Bytes> misplaced_at_rival_;
};

}  // namespace tierd
