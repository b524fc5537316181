// Tells when a command should give up. The daemon may keep pace with a writer for ever, but a command must end.
#pragma once

#include <cstddef>

#include "policies/event.hpp"

namespace tierd {

class Headway {
 public:
  void note(const Event& event);
  // Asked before each step.
  bool is_lost(size_t strays);

 private:
  bool just_moved_ = false;
  size_t last_ = 0;
  size_t fewest_ = ~size_t{0};
  int fruitless_moves_ = 0;
};

}  // namespace tierd
