// The readers' recent load on a pool, without tierd's own probes.
#pragma once

#include <map>

#include "policies/reads/pool_health.hpp"
#include "policies/reads/read_model.hpp"

namespace tierd {

// How long reads took over some stretch of time.
struct Experience {
  Seconds elapsed = 0;
  double reads = 0;
  Seconds read_time = 0;
  double read_time_by_latency = 0;

  void add(const PoolHealth& pool);
  void fade(double kept);
  double readers() const { return elapsed > 0 ? read_time / elapsed : 0; }
  Seconds mean_latency() const { return reads > 0 ? read_time / reads : 0; }
  // Of the read that a reader is waiting for at a random moment. Unlike the mean, it shows starved readers.
  Seconds felt_latency() const { return read_time > 0 ? read_time_by_latency / read_time : 0; }
};

class Load {
 public:
  void observe(const PoolHealth& pool, Seconds now);
  void note_probe(DevId id) { ++devices_[id].probes; }
  // What was seen under one policy says nothing about the spread of reads under the next.
  void restart() { fresh_start_ = true; }

  bool in_use() const { return in_use_; }
  bool is_read(DevId id) const;
  double read_size() const { return read_size_; }
  const Experience& lately() const { return lately_; }
  std::vector<ModelDisk> model_disks(const PoolHealth& pool) const;

 private:
  struct OnDevice {
    double reads = 0;
    double waiting = 0;
    double probes = 0;  // not yet seen in the counters
  };
  std::map<DevId, OnDevice> devices_;
  Experience lately_;
  Seconds last_ = 0;
  double read_size_ = 0;
  bool in_use_ = false;
  bool fresh_start_ = true;
};

}  // namespace tierd
