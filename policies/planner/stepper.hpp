// Finds the next step and plays it on the model, so that a plan can look further ahead.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "policies/levers/compaction.hpp"
#include "policies/planner/plan.hpp"

namespace tierd {

// Strays that move for the same reason, and meet the same obstacles.
enum class Queue { metadata, system, data_to_hdds, data_to_ssds };
// Data leaves the SSDs before other data takes its room.
inline constexpr std::array kQueues{Queue::metadata, Queue::system, Queue::data_to_hdds, Queue::data_to_ssds};

class Stepper {
 public:
  Stepper(const Layout& layout, const std::vector<const Chunk*>& strays, PlanOptions options);

  std::optional<Step> next();
  // The step that opens up to so many file chunks, or one that must come before it.
  std::variant<Step, Obstacle> opening(Motive motive, ChunkRequest request);
  // Moves a chunk on the HDDs into the gaps of the others.
  std::optional<Step> closing_gaps(const Chunk& chunk);

  const SimulatedPool& pool() const { return pool_; }
  const std::deque<const Chunk*>& waiting(Queue queue) const { return queues_.at(static_cast<size_t>(queue)).waiting; }
  Obstacle obstacle(Queue queue) const { return queues_.at(static_cast<size_t>(queue)).obstacle; }
  size_t strays_left() const { return strays_left_; }
  Bytes free_in_placed_chunks(Kind kind) const;

 private:
  struct Line {
    std::deque<const Chunk*> waiting;
    Obstacle obstacle = Obstacle::no_room;
  };

  Line& line(Queue queue) { return queues_.at(static_cast<size_t>(queue)); }
  Line& line(const Chunk& chunk);
  std::array<Queue, kQueues.size()> order() const;
  std::variant<Landing, Obstacle> landing_for(const Chunk& chunk) const;
  std::optional<Step> step_for(const Chunk& chunk);
  std::optional<Step> reserve_or_compact(const Chunk& chunk, Obstacle obstacle);
  std::optional<Step> reserve_step(const Chunk& chunk, Motive motive);
  bool fits_without_new_chunk(const Chunk& chunk, Bytes room) const;
  std::optional<Step> gathering_step(const Chunk& chunk);
  std::vector<const Chunk*> movable() const;
  std::optional<Step> compaction_step(Affinity affinity);
  Step joining_step(const Compaction& compaction);
  void steer(MoveChunk& step) const;
  void time_fence(MoveChunk& step) const;
  void add_new_chunks(const Chunk& chunk, const Landing& landing);
  MoveChunk move_step(const Chunk& stray, const Landing& landing);

  PlanOptions options_;
  SimulatedPool pool_;
  std::array<Line, kQueues.size()> queues_;
  PerKind<Bytes> allocated_;
  PerKind<Bytes> stray_length_;
  PerKind<Bytes> stray_used_;
  size_t strays_left_;
  BytesByClass ssd_room_;
  Bytes to_promote_ = 0;
  std::set<Bytes> moved_;  // starts
  std::deque<Chunk> landed_;
  std::map<Bytes, Bytes> gathered_;  // what each stray, by its start, has taken in from others
};

}  // namespace tierd
