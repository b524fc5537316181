// Holds unallocated space as nearly empty data chunks, by way of a nameless file that vanishes with the process.
#pragma once

#include <functional>
#include <set>

#include "kernel/btrfs.hpp"

namespace tierd {

class Reserve {
 public:
  // Adds `bytes` of data chunks. `go_on` is told how much more the file holds by now, and may stop it by saying no.
  void grow(const Btrfs& btrfs, Bytes bytes, const std::function<bool(Bytes held)>& go_on);
  void release() { *this = {}; }
  bool held() const { return !pinned_.empty(); }

 private:
  void add_pairs(size_t count, Bytes filler, std::vector<Bytes>& pins);
  void keep_one_per_chunk(const Btrfs& btrfs, const std::vector<Bytes>& pins);

  Fd file_;
  Bytes size_ = 0;
  std::set<Bytes> pinned_;  // starts of chunks
};

}  // namespace tierd
