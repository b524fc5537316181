// Whoever has work done on a pool: a command, or the daemon.
#pragma once

#include "levers/reporter.hpp"
#include "policies/steps/outcome.hpp"
#include "pool/survey.hpp"

namespace tierd {

class Supervisor : public Reporter {
 public:
  enum class Verdict {
    go,
    plan_again,
    rest,  // leave, but keep the reserve for when the moves go on
    leave,
  };

  // Before each step; it may wait.
  virtual Verdict consider(const Survey& /*survey*/, const Plan& /*plan*/) { return Verdict::go; }
  virtual void step_goes_on() {}
  virtual void step_ended(const Step& /*step*/, const Judgement& /*judgement*/, Seconds /*duration*/) {}
};

}  // namespace tierd
