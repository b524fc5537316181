// The lock files by which processes keep out of each other's way on a filesystem.
#pragma once

#include <optional>
#include <string>

#include "base/fd.hpp"

namespace tierd {

inline constexpr const char* kLockFolder = "/run/tierd-locks";

// Among tierd processes. They are in one fixed folder that only root can enter, so they hold whatever runtime folder
// each process uses, and nobody else can take them.
class Lock {
 public:
  enum class Purpose {
    acting,    // changing placement or sizes
    waiting,   // held by a command that wants the daemon to let go of `acting`
    pausing,   // held by `tierd pause`, to stop any move at once
    steering,  // changing how reads are served
  };

  Lock() = default;  // of nothing

  static std::optional<Lock> try_take(const std::string& uuid, Purpose purpose);
  static bool is_taken(const std::string& uuid, Purpose purpose);

 private:
  explicit Lock(Fd file) : file_(std::move(file)) {}
  Fd file_;
};

// The lock by which btrfsmaintenance keeps its jobs apart.
class MaintenanceLock {
 public:
  explicit MaintenanceLock(const std::string& uuid);
  bool held_by_another() const { return held_by_another_; }

 private:
  Fd file_;
  bool held_by_another_;
};

}  // namespace tierd
