// Runs the real heat table and choice against seeded reads of files of one size.
#pragma once

#include <functional>
#include <random>

#include "policies/files/hot_choice.hpp"

namespace tierd {

class HeatSimulator {
 public:
  struct Read {
    size_t file;
    Bytes offset;
    Bytes length = 4 * KiB;
  };
  using Load = std::function<Read(std::mt19937_64&)>;

  HeatSimulator(Bytes file_size, Bytes budget, uint64_t seed) : file_size_(file_size), budget_(budget), random_(seed) {
    table_.fit_to(budget);
  }

  // Returns the share of the reads that the SSDs served.
  double run(Seconds duration, double reads_per_second, const Load& load);
  void idle(Seconds duration) { now_ += duration; }

  Bytes on_ssds() const;
  Bytes written() const { return written_; }
  const HeatTable& table() const { return table_; }

  Bytes writes_left = ~Bytes{0};
  bool snapshots_keep_copies = false;
  bool was_crowded = false;

 private:
  Bytes size_of(const Region& region) const { return std::min(file_size_ - region.range().from, region.length); }
  void choose();

  const Bytes file_size_;
  const Bytes budget_;
  std::mt19937_64 random_;
  Seconds now_ = 1e9;
  HeatTable table_;
  Bytes written_ = 0;
  Bytes kept_by_snapshots_ = 0;
};

}  // namespace tierd
