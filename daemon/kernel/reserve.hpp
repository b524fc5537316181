// Holds unallocated space as nearly empty data chunks, by way of nameless files that vanish with the process.
#pragma once

#include <functional>
#include <set>

#include "kernel/btrfs.hpp"

namespace tierd {

class Reserve {
 public:
  // Adds `bytes` of data chunks. `go_on` is told how much is allocated so far, and may stop it by saying no.
  void grow(const Btrfs& btrfs, Bytes bytes, const std::function<bool(Bytes held)>& go_on);
  void release() { *this = {}; }
  bool held() const { return !pinned_.empty(); }

 private:
  Fd pins_;
  Bytes pins_size_ = 0;
  std::set<Bytes> pinned_;  // starts of chunks
};

}  // namespace tierd
