// A queueing model of a pool's readers: what the slowest of them would get under each policy.
#pragma once

#include <vector>

#include "policies/reads/mirrors.hpp"
#include "policies/reads/read_policy.hpp"

namespace tierd {

struct ModelDisk {
  DevId id = 0;
  Seconds latency = 0;  // with no queue
  double slots = 1;
  double reads = 0;    // a second, lately
  double waiting = 0;  // reads in flight, on average
};

class ReadModel {
 public:
  // Works out which mirrors are being read from how `current` spread the reads over the disks.
  ReadModel(std::vector<ModelDisk> disks, const std::vector<Mirror>& mirrors, ReadPolicy current);

  // Reads a second. Under `pid` a reader may land on any copy, so this counts on the worst.
  double slowest_rate(const ReadPolicy& policy) const;
  // The same for the current policy, with the readers where they really are.
  double present_rate() const;
  double share_of(DevId id, const ReadPolicy& policy) const;
  double readers() const { return readers_; }

 private:
  struct Group {
    std::vector<size_t> copies;
    double weight = 0;
  };
  using Shares = std::vector<double>;  // of one reader's reads, by disk

  double share_within(const Group& group, size_t copy, const ReadPolicy& policy, std::optional<size_t> thread) const;
  Shares shares(const ReadPolicy& policy, std::optional<size_t> thread = std::nullopt) const;
  void fit_weights();
  double solve(const std::vector<Shares>& classes, const std::vector<double>& populations) const;
  double rate_under_pid(bool as_observed) const;
  bool is_uneven(const Group& group) const;

  std::vector<ModelDisk> disks_;
  std::vector<Group> groups_;
  ReadPolicy current_;
  size_t widest_ = 1;
  double readers_ = 0;
};

}  // namespace tierd
