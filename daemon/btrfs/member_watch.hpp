// Follows a pool's members for signs of degradation, from sysfs alone, so it never waits on a disk.
#pragma once

#include "btrfs/disk_stats.hpp"

namespace tierd {

class MemberWatch {
 public:
  MemberWatch(const std::string& uuid, const std::vector<MemberDevice>& members);

  // Errors count from the time when the members were read.
  Degradation sample();
  // Waits until every disk that has requests in flight has either completed one or stalled.
  std::vector<DevId> wait_for_stalled();

 private:
  struct Watched {
    MemberDevice member;
    DiskStats stats;
    HealthWatch health;
    std::optional<Seconds> first_error_at;
  };

  Sysfs sysfs_;
  std::vector<Watched> watched_;
};

}  // namespace tierd
