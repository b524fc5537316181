// A sparse file as a disk whose speed can change while it is in use. FILE.speed holds either the name of a model in
// timing.hpp, or a fault as "READ_US WRITE_US SLOTS": each request then keeps one of the slots for that long. A time of
// -1 stalls until the file changes, and -2 fails the request. Without the file, nothing takes any time.
#pragma once

#include <condition_variable>
#include <mutex>
#include <string>

#include "disks/timing.hpp"

namespace tierd {

class EmulatedDisk {
 public:
  explicit EmulatedDisk(const std::string& path);
  ~EmulatedDisk();

  // Each may be called from many threads, and is false if it fails.
  bool read(void* buffer, Bytes length, Bytes offset);
  bool write(const void* buffer, Bytes length, Bytes offset);
  bool flush();  // it only takes time: a guest's power is cut, never the host's
  bool discard(Bytes length, Bytes offset) const;
  int64_t size() const;  // negative if there is no such file

 private:
  struct Fault {
    long read_us = 0;
    long write_us = 0;
    long slots = 32;
  };

  void read_speed();
  // When it is to complete, or nothing if it is to fail.
  std::optional<Seconds> wait_for_turn(const DiskRequest& request);
  bool suffer_fault(long Fault::*latency, std::unique_lock<std::mutex>& lock);

  const int fd_;
  const std::string speed_file_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Seconds speed_read_at_ = 0;
  std::string speed_;
  std::shared_ptr<DiskTiming> timing_;
  Fault fault_;
  uint64_t tickets_ = 0;
  uint64_t next_served_ = 0;
  long busy_ = 0;
};

}  // namespace tierd
