// Carries out one step: writes its undo record, has a guard do the work, drops the record, and audits the new chunks.
#pragma once

#include "kernel/reserve.hpp"
#include "placement/guard.hpp"

namespace tierd {

// Throws where the guard failed, or could not lift a fence.
StepOutcome run_step(const Step& step, const Survey& survey, const Paths& paths, Reserve& reserve,
                     Supervisor& supervisor);

GuardOrder guard_order_for(GuardTask task, const std::vector<Fence>& fences, const Survey& survey);
// Drops the record, once the guard has an outcome.
void settle_step(const StepOutcome& outcome, const Filesystem& filesystem, const Store& store, Supervisor& supervisor);

}  // namespace tierd
