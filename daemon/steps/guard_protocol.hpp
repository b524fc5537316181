// What a guard is told to do and what it reports, as lines of JSON.
#pragma once

#include "base/json.hpp"
#include "policies/steps/step.hpp"
#include "store/undo_record.hpp"

namespace tierd {

struct HoldBias {};  // until told to stop
struct LiftBias {};  // that another guard left

struct GuardOrder {
  std::variant<MoveChunk, BuildReserve, OpenChunks, HoldBias, LiftBias> task;
  UndoRecord bias;
  Bytes min_free = 0;
  Bytes min_metadata_free = 0;
  Seconds fence_limit = 0;  // none for a standing fence
  bool reserve_held = false;
};

inline constexpr std::string_view kStopGuard = "stop\n";

std::string order_line(const GuardOrder& order);
GuardOrder order_in(const std::string& line);
Json outcome_json(const StepOutcome& outcome);
StepOutcome outcome_from(const Json& report);
Event event_from(const Json& report);

}  // namespace tierd
