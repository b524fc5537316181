// Tells when a command should give up. The daemon may keep pace with a writer for ever, but a command must end.
#pragma once

#include <cstddef>

#include "policies/steps/outcome.hpp"
#include "policies/steps/step.hpp"

namespace tierd {

class ProgressGuard {
 public:
  void step_ended(const Step& step, const Judgement& judgement);
  // Asked before each step.
  bool stalled(size_t strays);

 private:
  bool just_moved_ = false;
  size_t last_ = 0;
  size_t fewest_ = ~size_t{0};
  int fruitless_moves_ = 0;
};

}  // namespace tierd
