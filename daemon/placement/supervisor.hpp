// Whoever has work done on a pool: a command, or the daemon.
#pragma once

#include "policies/pacing/outcome.hpp"
#include "pool/survey.hpp"

namespace tierd {

class Supervisor {
 public:
  enum class Verdict {
    go,
    plan_again,
    rest,  // leave, but keep the reserve for when the moves go on
    leave,
  };

  virtual ~Supervisor() = default;

  // Asked many times a second while anything waits or moves.
  virtual bool stopping() = 0;
  virtual void report(const Event& event) = 0;
  // That a fence cannot be lifted, and later that it has been.
  virtual void fence_news(const Event& event) { report(event); }

  // Before each step; it may wait.
  virtual Verdict consider(const Survey& /*survey*/, const Plan& /*plan*/) { return Verdict::go; }
  virtual void step_goes_on() {}
  virtual void step_ended(const Step& /*step*/, const Judgement& /*judgement*/, Seconds /*duration*/) {}
};

}  // namespace tierd
