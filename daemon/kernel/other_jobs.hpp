// What else is going on, on a filesystem and on the machine.
#pragma once

#include "kernel/btrfs.hpp"

namespace tierd {

// The scrub, send or snapshot pruner that is running, or nothing.
std::string running_job(const Btrfs& btrfs, const std::vector<DevId>& devids);
bool has_snapshots_to_clean(const Btrfs& btrfs);
// Names the program behind a balance that is not tierd's.
std::string who_is_balancing(const Btrfs& btrfs);
bool on_battery(const std::string& supplies = "/sys/class/power_supply/");

// The lock by which btrfsmaintenance keeps its jobs apart. Where it is not installed, there is nothing to hold.
class MaintenanceLock {
 public:
  explicit MaintenanceLock(const std::string& uuid);
  bool held_by_another() const { return held_by_another_; }

 private:
  Fd file_;
  bool held_by_another_;
};

}  // namespace tierd
