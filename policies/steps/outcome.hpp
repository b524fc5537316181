// How a step ended, as its guard saw it, and what came of it, as the chunk map shows.
#pragma once

#include <optional>

#include "policies/core/event.hpp"
#include "policies/core/units.hpp"
#include "policies/model/layout.hpp"

namespace tierd {

enum class StepEnd {
  finished,  // for better or worse: the chunk map has the verdict
  missed,    // the fence did not stand when the kernel made a chunk
  outdated,  // the pool changed after the plan was made
  low_space,
  degraded,
  cancelled,  // by someone else
  stopped,
  failed,
  undo_blocked,
};

// In place of a balance's errno: the chunk has data without checksums, and a move would keep only one mirror's.
inline constexpr int kMirrorsDiffer = -1;

struct StepOutcome {
  StepEnd end = StepEnd::finished;
  std::string detail;
  int error = 0;  // the balance's errno
  Seconds fenced_for = 0;
  Bytes rewritten = 0;  // of files, as their extents show
  size_t files = 0;
  std::optional<SizeClass> hdds_lack_chunk;  // why a demotion missed: the kernel made one on the SSDs instead
};

enum class StepResult {
  moved,
  surprise,  // moved, but a new chunk landed against the prediction
  stuck,
  reserved,
  prepared,  // file chunks were opened, or plugs released
  rewritten,
  given_up,
};

struct Judgement {
  StepResult result = StepResult::given_up;
  std::optional<Event> event;
  Bytes moved = 0;  // in a chunk, or of files

  bool chunk_moved() const { return result == StepResult::moved || result == StepResult::surprise; }
};

}  // namespace tierd
