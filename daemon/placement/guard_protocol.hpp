// What a guard is told to do and what it reports, as lines of JSON.
#pragma once

#include "base/json.hpp"
#include "policies/pacing/outcome.hpp"
#include "policies/planner/fence_timing.hpp"
#include "pool/lowered_hints.hpp"
#include "store/undo_record.hpp"

namespace tierd {

enum class GuardTask {
  move,
  build_reserve,  // in the file that was passed on
  open_chunks,
  hold_fences,  // until told to stop
  lift_fences,  // that another guard left
};

struct GuardOrder {
  GuardTask task = GuardTask::move;
  UndoRecord record;
  Kind kind = Kind::data;  // of the record's chunk
  Bytes chunk_length = 0;
  FenceTiming timing = FenceTiming::whole_move;
  Seconds fence_limit = 0;
  Bytes reserve_bytes = 0;
  Bytes smallest_reserved_chunk = 0;
  Bytes min_free = 0;
  Bytes min_metadata_room = 0;
  bool reserve_held = false;
  LoweredHints hints;                 // for as long as the fences stand
  std::vector<DevId> wanted_devices;  // empty unless the chunk moves for its small extents, or chunks are opened
  Plugging plugging;
  Label claim = Label::fast_data;  // of the chunks to open
  SizeClass size_class = SizeClass::medium;
  size_t chunks_to_open = 0;
  bool may_allocate = true;  // no quota limit or automatic reclaim rules out fillers
};

inline constexpr std::string_view kStopGuard = "stop\n";

void to_json(Json& json, const GuardOrder& order);
void from_json(const Json& json, GuardOrder& order);
void to_json(Json& json, const StepOutcome& outcome);
void from_json(const Json& json, StepOutcome& outcome);
Event event_from(const Json& report);

}  // namespace tierd
