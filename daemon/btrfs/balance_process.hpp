// A balance of one chunk, in a process of its own. Killing that cancels this balance and no other, which the cancel
// ioctl cannot promise.
#pragma once

#include "btrfs/btrfs.hpp"

namespace tierd {

class BalanceProcess {
 public:
  BalanceProcess(const Btrfs& btrfs, Bytes chunk, Kind kind);
  ~BalanceProcess();  // kills it, and waits until the kernel has let go
  BalanceProcess(const BalanceProcess&) = delete;
  BalanceProcess& operator=(const BalanceProcess&) = delete;

  // As from Btrfs::balance_chunk(), if it ends within the timeout. EINTR if someone killed or suspended the process.
  std::optional<int> result(Seconds timeout);

 private:
  pid_t pid_;
  Fd ended_;  // readable once it has
};

}  // namespace tierd
