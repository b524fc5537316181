// Keeps the devices that are not meant for data shrunk between moves, so that new data cannot reach them.
#pragma once

#include "host/lock.hpp"
#include "steps/guard.hpp"

namespace tierd {

class StandingFence {
 public:
  explicit StandingFence(Paths paths) : paths_(std::move(paths)) {}

  bool standing() const { return raised_.has_value(); }
  std::vector<Fence> fences() const { return raised_ ? raised_->fences : std::vector<Fence>{}; }
  // Raises, changes or lifts it to match `wanted`.
  void set(const std::vector<Fence>& wanted, const Survey& survey, Supervisor& supervisor);
  void lift(Supervisor& supervisor);
  // True if its guard has lifted it since the last call, as it does when free space runs low.
  bool has_fallen(Supervisor& supervisor);

 private:
  struct Raised {
    Filesystem filesystem;
    std::vector<Fence> fences;
    Lock acting;
    std::unique_ptr<Guard> guard;
  };
  void settle(const Raised& raised, const StepOutcome& outcome, Supervisor& supervisor) const;

  Paths paths_;
  std::optional<Raised> raised_;
};

}  // namespace tierd
