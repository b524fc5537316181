// Holds unallocated space as nearly empty data chunks, by way of a nameless file that vanishes with the process.
#pragma once

#include "levers/space_hold.hpp"

namespace tierd {

class Reserve {
 public:
  // One that is not held if none is parked there.
  static Reserve parked_on(const Btrfs& btrfs);

  bool held() const { return static_cast<bool>(file_); }
  // Of the file, which is made if there is none yet.
  int descriptor(const Btrfs& btrfs);
  // An open file keeps the mount busy, so through a rest between moves it is given a name and closed.
  void park(const Btrfs& btrfs);

 private:
  Fd file_;
};

bool has_parked_reserve(const Btrfs& btrfs);
bool remove_parked_reserve(const Btrfs& btrfs);  // false if there was none

// Adds `bytes` of data chunks, none of which will be smaller than `smallest_chunk`.
void grow_reserve(const Btrfs& btrfs, SpaceHold& hold, Bytes bytes, Bytes smallest_chunk);

}  // namespace tierd
