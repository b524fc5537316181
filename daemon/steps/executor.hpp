// Carries out steps. Each kind has a file here, with what the parent does and what its guard does.
#pragma once

#include "demand/file_context.hpp"
#include "levers/reserve.hpp"
#include "steps/guard.hpp"
#include "steps/guarded_step.hpp"

namespace tierd {

struct Execution {
  const Survey& survey;
  const Paths& paths;
  FileContext& files;
  Reserve& reserve;
  Supervisor& supervisor;

  // For a loop that asks far more often than is worth a look at the locks.
  std::function<bool()> stopping = stop_check(supervisor);
  static std::function<bool()> stop_check(Supervisor& supervisor);

  // The guard gets the `passed` file, if there is one.
  StepOutcome under_guard(GuardOrder order, int passed = -1) const;
};

// It audits the new chunks, however the step ends. Throws where a guard failed, or could not lift a fence.
StepOutcome run_step(const Step& step, const Execution& execution);

StepOutcome execute(const MoveChunk& step, const Execution& execution);
StepOutcome execute(const BuildReserve& step, const Execution& execution);
StepOutcome execute(const OpenChunks& step, const Execution& execution);
StepOutcome execute(const RewriteFiles& step, const Execution& execution);
StepOutcome execute(const ReleasePlugs& step, const Execution& execution);

StepOutcome carry_out(const MoveChunk& step, GuardedStep& guard, const Btrfs& btrfs);
StepOutcome carry_out(const BuildReserve& step, GuardedStep& guard, const Btrfs& btrfs);
StepOutcome carry_out(const OpenChunks& step, GuardedStep& guard, const Btrfs& btrfs);

}  // namespace tierd
