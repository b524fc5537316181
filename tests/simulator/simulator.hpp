// Readers, a kernel's read policies and queueing disks, one request at a time, with tierd's real decisions on top.
#pragma once

#include <deque>
#include <queue>
#include <random>

#include "policies/reads/probes.hpp"

namespace tierd {

struct SimulatedDisk {
  DeviceClass device_class = DeviceClass::hdd;
  Seconds latency = 0.008;
  size_t slots = 2;
  double bytes_per_second = 150e6;
  Seconds sleeps_after = 1e9;
  Seconds spin_up = 8;
  Seconds stalled_until = 0;
  double hiccups = 0;  // the share of requests that take up to a second longer
};
inline const SimulatedDisk kHdd;
inline const SimulatedDisk kSick{.latency = 0.08};
inline const SimulatedDisk kSsd{DeviceClass::ssd, 0.0005, 32, 500e6};

struct Workload {
  size_t readers = 1;
  Bytes size = 4 * KiB;
  Seconds think_time = 0;  // on average; all readers wake at once, so their reads come in bursts
  double cache_hits = 0;   // in an HDD's own cache
  double writes = 0;
  size_t thread_stride = 1;  // 2 makes every thread id even
};

class Simulator {
 public:
  struct Logged {
    Seconds time;
    Event event;
  };

  Simulator(const std::vector<SimulatedDisk>& disks, std::vector<Mirror> mirrors, uint64_t seed);

  // Returns the slowest reader's reads a second.
  double run(const Workload& workload, Seconds duration);
  void fix_policy(const ReadPolicy& policy);
  void suspend(Seconds duration);

  SimulatedDisk& disk(DevId id) { return disks_.at(id - 1).model; }
  DiskCounters& counters(DevId id) { return disks_.at(id - 1).counters; }
  const HealthWatch& watch(DevId id) const { return health_.at(id); }
  Seconds now() const { return now_; }
  size_t count(const std::string& kind, Seconds from = 0, Seconds to = 1e18) const;

  OfferedPolicies offered{{"pid", "round-robin", "devid"}};
  std::vector<Logged> log;

 private:
  static constexpr size_t kProbe = ~size_t{0};
  struct Request {
    Seconds due;
    Seconds issued;
    size_t reader;
    size_t disk;  // kProbe while the reader thinks
    uint64_t run;
    Bytes size;
    bool write;
    bool operator<(const Request& other) const { return due > other.due; }
  };
  struct Disk {
    SimulatedDisk model;
    DiskCounters counters;
    std::deque<Request> queue;
    size_t serving = 0;
    Seconds last_change = 0;
    Seconds awake_at = 0;
    std::array<Seconds, 3> fractions{};  // of a millisecond, not yet in the counters
  };

  double chance() { return static_cast<double>(random_() >> 11U) * 0x1p-53; }
  size_t route(size_t reader);
  void submit(const Request& request);
  void issue(size_t reader);
  void serve(Disk& disk);
  void complete(const Request& request);
  void account_busy(Disk& disk);
  void tick();

  std::mt19937_64 random_;
  std::vector<Disk> disks_;
  std::vector<Mirror> mirrors_;
  std::priority_queue<Request> pending_;
  Workload workload_;
  std::vector<uint64_t> done_;
  uint64_t run_ = 0;
  Bytes bytes_read_ = 0;
  Seconds now_ = 0;
  Seconds next_tick_ = 0;
  Seconds next_burst_ = 0;
  bool steering_ = true;

  PoolHealth health_;
  Load load_;
  ReadChooser chooser_;
  ProbeSchedule probes_;
};

}  // namespace tierd
