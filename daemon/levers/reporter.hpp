// Whoever hears what is done to a pool, and may call it off.
#pragma once

#include "policies/core/event.hpp"

namespace tierd {

class Reporter {
 public:
  virtual ~Reporter() = default;
  // Asked many times a second while anything waits or moves.
  virtual bool stopping() = 0;
  virtual void report(const Event& event) = 0;
  // That a fence cannot be lifted, and later that it has been.
  virtual void fence_news(const Event& event) { report(event); }
};

}  // namespace tierd
