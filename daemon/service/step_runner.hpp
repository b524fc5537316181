// Carries out one step: undo record, fences, the work under watch, and the undo whatever happened.
#pragma once

#include "kernel/reserve.hpp"
#include "service/paths.hpp"
#include "service/supervisor.hpp"

namespace tierd {

struct StepOutcome {
  enum class End {
    finished,  // for better or worse: the chunk map has the verdict
    outdated,  // the pool changed after the plan was made
    aborted,   // free space ran low
    stopped,
  };
  End end = End::finished;
  std::string detail;
  Seconds fenced_for = 0;
};

StepOutcome run_step(const Step& step, const Survey& survey, const Paths& paths, Reserve& reserve,
                     Supervisor& supervisor);

}  // namespace tierd
