// The audit of new block groups, round a step; see levers/block_group_audit.hpp.
#pragma once

#include <functional>

#include "steps/supervisor.hpp"

namespace tierd {

// Runs a step that may make chunks, and audits them however it ends.
StepOutcome run_audited(const Filesystem& filesystem, Supervisor& supervisor, const std::function<StepOutcome()>& step);

// Closes the audit and reports what it found. Throws if the pool is no longer safe to write to.
void audit_new_chunks(const Filesystem& filesystem, Supervisor& supervisor);

}  // namespace tierd
