// Finds the next step and plays it on the model, so that a plan can look further ahead.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "policies/planner/plan.hpp"

namespace tierd {

class Stepper {
 public:
  Stepper(const Layout& layout, const std::vector<const Chunk*>& strays, PlanOptions options);

  std::optional<Step> next();

  const SimulatedPool& pool() const { return pool_; }
  const std::deque<const Chunk*>& waiting(Kind kind) const { return waiting_[kind]; }
  Obstacle obstacle(Kind kind) const { return obstacles_[kind]; }
  size_t strays_left() const { return strays_left_; }
  Bytes free_in_placed_chunks(Kind kind) const;

 private:
  std::optional<Step> step_for(const Chunk& chunk);
  std::optional<Step> reserve_step(const Chunk& chunk, Motive motive);
  bool fits_without_new_chunk(const Chunk& chunk, Bytes room) const;
  std::optional<Step> gathering_step(const Chunk& chunk);
  std::optional<Step> compaction_step(Label label);
  void time_fence(MoveChunk& step) const;
  MoveChunk move_step(const Chunk& stray, const Landing& landing);

  PlanOptions options_;
  SimulatedPool pool_;
  PerKind<std::deque<const Chunk*>> waiting_;
  PerKind<Obstacle> obstacles_;
  PerKind<Bytes> allocated_;
  PerKind<Bytes> stray_length_;
  PerKind<Bytes> stray_used_;
  size_t strays_left_;
  std::set<Bytes> moved_;  // starts
  std::deque<Chunk> landed_;
  std::map<Bytes, Bytes> gathered_;  // what each stray, by its start, has taken in from others
};

}  // namespace tierd
