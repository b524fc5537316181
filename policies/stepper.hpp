// Finds the next step and plays it on the model, so that a plan can look further ahead.
#pragma once

#include <deque>
#include <optional>

#include "policies/plan.hpp"

namespace tierd {

Seconds time_to_move(const Chunk& chunk);

class Stepper {
 public:
  Stepper(const Layout& layout, const std::vector<const Chunk*>& strays, PlanOptions options);

  std::optional<Step> next();

  const Scene& scene() const { return scene_; }
  const std::deque<const Chunk*>& waiting(Kind kind) const { return waiting_[kind]; }
  Obstacle obstacle(Kind kind) const { return obstacles_[kind]; }
  size_t strays_left() const { return strays_left_; }
  Bytes free_in_placed_chunks(Kind kind) const;

 private:
  std::optional<Step> step_for(const Chunk& chunk);
  std::optional<Step> reserve_step(const Chunk& chunk, Motive motive);
  std::optional<Steering> into_existing_room(const Chunk& chunk) const;
  std::optional<Step> compaction_step(Kind stray_kind);
  Step move_step(const Chunk& chunk, const Steering& steering);

  PlanOptions options_;
  Scene scene_;
  PerKind<std::deque<const Chunk*>> waiting_;
  PerKind<Obstacle> obstacles_;
  PerKind<Bytes> allocated_;
  PerKind<Bytes> stray_length_;
  PerKind<Bytes> stray_used_;
  size_t strays_left_;
  std::set<Bytes> moved_;  // starts
  std::deque<Chunk> landed_;
};

}  // namespace tierd
