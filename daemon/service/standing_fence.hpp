// Keeps the devices that are not meant for data shrunk between moves, so that new data cannot reach them.
#pragma once

#include "kernel/lock.hpp"
#include "service/undo.hpp"

namespace tierd {

class StandingFence {
 public:
  bool standing() const { return acting_.has_value(); }
  std::vector<Fence> fences() const;
  // Raises, changes or lifts it to match `wanted`.
  void set(const std::vector<Fence>& wanted, const Survey& survey, const Store& store, Supervisor& supervisor);

 private:
  std::optional<Lock> acting_;
  UndoRecord record_;
};

}  // namespace tierd
