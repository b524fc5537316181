// Holds unallocated space as nearly empty data chunks, by way of a nameless file that vanishes with the process.
#pragma once

#include <functional>

#include "kernel/btrfs.hpp"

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

// Adds `bytes` of data chunks, none of which will be smaller than `smallest_chunk`. Many times a second, `check` is
// told how much more the file holds by now, and may throw. While space is being freed, `check_stop` is called instead.
void grow_reserve(const Btrfs& btrfs, int file, Bytes bytes, Bytes smallest_chunk,
                  const std::function<void(Bytes held)>& check, const std::function<void()>& check_stop);

}  // namespace tierd
