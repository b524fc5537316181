// What every kind of step has. Each kind has a file here with its fields, its text and its judge, and one of the same
// name in daemon/steps with its executor.
#pragma once

#include "policies/levers/fence_timing.hpp"
#include "policies/model/simulated_pool.hpp"
#include "policies/roles/hints.hpp"
#include "policies/steps/lessons.hpp"

namespace tierd {

enum class Motive {
  slow_metadata,
  data_on_fast_device,
  unwanted_device,
  beyond_fence,
  keeps_free_space,
  compaction,
  small_data,
  fast_files,
  hot_files,
  cooled_files,
  demoted_files,
  unneeded_plugs,
  write_room,
  landed_data,
  hdd_gaps
};
constexpr auto names_of(Motive) {
  return std::array{"slow-metadata", "data-on-fast-device", "unwanted-device", "beyond-fence", "long-migration",
                    "compaction",    "small-data",          "fast-files",      "hot-files",    "cooled-files",
                    "demoted-files", "unneeded-plugs",      "write-room",      "landed-data",  "hdd-gaps"};
}

std::string explain(Motive motive);

// Whose files are, once they have moved for this motive.
constexpr Claim claim_of(Motive motive) {
  if (motive == Motive::hot_files) return Claim::hot;
  if (motive == Motive::write_room) return Claim::writes;
  return motive == Motive::fast_files ? Claim::fast : Claim::none;
}
constexpr Motive motive_to_promote(Claim claim) { return claim == Claim::hot ? Motive::hot_files : Motive::fast_files; }

// `data.daily_writes` bounds these, and `mover.daily_budget` the repairs.
constexpr bool is_repair(Motive motive) { return motive <= Motive::small_data; }

struct StepCommon {
  Motive motive = Motive::slow_metadata;
  std::vector<Fence> fences;
  Bytes lowest_free = 0;
  Seconds estimate = 0;
  Seconds fence_limit = tunables::kFenceLimit;
  std::vector<HintChange> hints;  // that hold only while the fences would stand
};

// All that the rest of tierd asks of a step, so that nothing else tests for its kind.
struct StepTraits {
  const char* action;  // in JSON
  std::string text;    // as an order
  Bytes length = 0;
  Bytes to_copy = 0;
  std::vector<DevId> destination;
  const Chunk* chunk = nullptr;  // that it balances
  Seconds time_fenced = 0;
  bool is_for_files = false;    // so its setbacks hold up no chunk
  bool is_preparation = false;  // so its time is in no estimate for the strays or the files
  bool is_paced = false;
  bool uses_reserve = false;  // a reserve serves moves to the SSDs alone, and its chunks would confuse other steps
  bool builds_reserve = false;
  bool holds_gaps = false;  // and leaves them held for a next such step
};

// A step that has finished or missed.
struct Trial {
  const StepOutcome& outcome;
  const Layout& before;
  const Layout* after;  // null if the chunk map could not be read
  Seconds now;

  bool missed() const { return outcome.end == StepEnd::missed; }
};

}  // namespace tierd
