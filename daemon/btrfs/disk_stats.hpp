// A member's block statistics and error counts. Reading them costs no disk I/O, and holds no mount busy.
#pragma once

#include "btrfs/members.hpp"
#include "btrfs/sysfs.hpp"
#include "policies/reads/health.hpp"

namespace tierd {

std::optional<DiskCounters> parse_block_stat(std::string_view text);

class DiskStats {
 public:
  DiskStats(const std::string& uuid, const MemberDevice& member);
  Reading read();

 private:
  // Kept open, since opening costs several times more than reading.
  struct StatFile {
    std::string name;
    Fd file;
    std::optional<DiskCounters> read();
  };

  Sysfs sysfs_;
  DevId id_;
  StatFile own_;
  StatFile beneath_;
  uint64_t requests_ = ~uint64_t{0};
  bool missing_;
  bool vanished_;  // before it was first read
};

std::optional<Seconds> mean_read_latency(const BlockDevice& device);  // since boot

// Past every cache. Empty if its node cannot be found or opened.
Fd open_for_direct_reads(const BlockDevice& device, const std::string& path);
// Reads one block past every cache, at whatever risk of waiting for ever.
void read_one_block(const BlockDevice& device, const std::string& path, Bytes offset);

}  // namespace tierd
