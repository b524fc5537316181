// A sample of the reads that reach some block devices, from the tracepoint block:block_bio_queue. The kernel filters
// and samples them, and all of it ends with the process.
#pragma once

#include <map>
#include <memory>

#include "btrfs/members.hpp"

namespace tierd {

struct TracedRead {
  DevId devid = 0;
  Bytes offset = 0;
  Bytes length = 0;
  Seconds time = 0;   // wall time
  double weight = 1;  // the number of reads that it stands for
  uint32_t process = 0;
  bool by_worker = false;  // of the kernel, and no readahead
};

class ReadTrace {
 public:
  // Throws an Error that says why the kernel offers no tracing.
  explicit ReadTrace(const std::vector<MemberDevice>& members);

  // One read in so many is sampled.
  uint64_t period() const { return period_; }
  void set_period(uint64_t period);
  // In their order. If there are none, it costs only a few system calls now and then.
  std::vector<TracedRead> drain();

 private:
  struct Source {
    DevId devid;
    uint32_t disk;  // the tracepoint names the whole disk, also for a partition
    Bytes start;
    Bytes size;
  };
  struct Ring {
    Fd event;
    std::shared_ptr<void> memory;
    double weighed = 0;  // the reads that its samples have stood for so far
  };
  std::optional<Ring> open_ring(int processor) const;
  void revive_rings();
  void drain_ring(Ring& ring, std::vector<TracedRead>& reads) const;
  std::optional<TracedRead> read_in(std::string_view sample) const;

  std::vector<Source> sources_;
  std::map<int, Ring> rings_;  // by processor
  std::string filter_;
  uint64_t tracepoint_ = 0;
  Seconds next_revival_ = 0;
  size_t device_at_ = 0;
  size_t sector_at_ = 0;
  size_t sectors_at_ = 0;
  size_t flags_at_ = 0;
  size_t command_at_ = 0;
  uint64_t period_ = 1;
};

}  // namespace tierd
