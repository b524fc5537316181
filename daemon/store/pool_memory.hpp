// What tierd remembers of one filesystem.
#pragma once

#include <map>

#include "policies/files/daily_writes.hpp"
#include "policies/kernels/features.hpp"
#include "policies/model/degradation.hpp"
#include "policies/model/file_extent.hpp"
#include "policies/pacing/budget.hpp"
#include "policies/reads/baseline.hpp"
#include "policies/reads/gain.hpp"
#include "policies/roles/roles.hpp"

namespace tierd {

struct HintDistrust {
  std::string kernel_build;
  std::optional<Seconds> since;  // wall time; the first release did not record it
  bool operator==(const HintDistrust&) const = default;
};

// A resume is a pause that has ended. Of a filesystem's own and the one for all, the later in order counts.
struct PauseRecord {
  uint64_t order = 0;
  Seconds until = 0;  // wall time, or infinity
  auto operator<=>(const PauseRecord&) const = default;
};

// Up to which generation the chosen files were all in place, so that only later changes need a look.
struct ChosenFilesRecord {
  std::string signature;  // of the rules and the SSDs
  uint64_t generation = 0;
  std::vector<FileId> skipped;
  bool operator==(const ChosenFilesRecord&) const = default;
};

struct PoolMemory {
  std::map<DevId, Binding> bindings;
  std::map<DevId, HintMemory> hints;
  std::map<std::string, Baseline> baselines;    // by device UUID and hardware id, with a slash between
  std::map<std::string, ErrorSighting> errors;  // by device UUID
  std::optional<KernelFeatures> kernel;
  std::optional<KernelFeatures> earlier_kernel;  // until `migrate` has dealt with the change
  std::optional<HintDistrust> hint_distrust;
  RepeatMoves repeat_moves;
  std::optional<PauseRecord> pause;
  bool degraded = false;
  bool evicting = false;      // see Claims
  std::string lowered_hints;  // see undo_record.hpp
  ChosenFilesRecord chosen_files;
  // How much of each chunk on the SSDs, by its start, belongs to the files that the config lists and that commands
  // named.
  std::map<Bytes, Bytes> chosen_chunks;
  std::map<Bytes, Bytes> promoted_chunks;
  Seconds live_until = 0;  // wall time
  DailyWrites promoted;
  DayOfReads landed;  // bytes of new data, in place of reads
  Gain gain;
  std::string gain_measured_for;  // the SSDs and claims of the last migration that was measured
  DayOfReads reads;
  std::map<DevId, HintMemory> drains;  // with the role to go back to
  std::set<std::string> open_alerts;   // see OpenAlerts
  bool operator==(const PoolMemory&) const = default;
};

class MemoryWriter {
 public:
  virtual ~MemoryWriter() = default;
  // Writes only the records that differ, so those that another process changed meanwhile stay.
  virtual void save(const std::string& scope, const PoolMemory& before, const PoolMemory& after) const = 0;
};

// As rows of the table `facts`, by key. A row that cannot be read counts as absent.
using FactRows = std::map<std::string, std::string>;
FactRows to_rows(const PoolMemory& memory);
PoolMemory memory_from(const FactRows& rows);

}  // namespace tierd
