// The child process that runs a balance. Killing it cancels that balance and no other.
// It also stands guard: if its parent dies, it turns into `tierd restore`.
#pragma once

#include "base/child.hpp"
#include "policies/layout.hpp"
#include "service/paths.hpp"

namespace tierd {

class Mover {
 public:
  struct Result {
    bool busy = false;
    bool died = false;
    std::string failure;
  };

  // Returns once the child stands guard.
  Mover(const Paths& paths, const std::string& uuid);

  void start(const Chunk& chunk);
  std::optional<Result> wait_for(Seconds timeout);
  void kill() { child_.kill(); }

 private:
  Child child_;
};

// The child's side.
int serve_as_mover(const Paths& paths, const std::string& uuid);

}  // namespace tierd
