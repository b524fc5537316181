// Turns the traced reads of a pool's devices into reads of files, at a bounded cost however many there are.
#pragma once

#include "kernel/file_tree.hpp"
#include "kernel/read_trace.hpp"
#include "policies/files/heat.hpp"
#include "policies/model/device_map.hpp"
#include "pool/survey.hpp"

namespace tierd {

class ReadSampler {
 public:
  // Throws an Error that says why the kernel offers no tracing.
  ReadSampler(const Survey& survey, bool hdds_only);

  using Visitor = std::function<void(const SampledRead& read, bool from_hdd)>;
  // Those since the last call. Without any, it does not even open the filesystem. The survey has a layout.
  void take(const std::shared_ptr<const Survey>& survey, const Visitor& visit);

  // Estimates of the reads that were passed over.
  double of_metadata() const { return of_metadata_; }
  const std::string& last_obstacle() const { return obstacle_; }

 private:
  void adapt_period(size_t samples, Seconds elapsed);
  std::string find_obstacle(const Survey& survey, const Btrfs& btrfs);
  std::optional<SampledRead> resolve(const Btrfs& btrfs, Bytes address);

  ReadTrace trace_;
  std::shared_ptr<const Survey> mapped_;
  std::optional<DeviceMap> map_;
  std::map<uint64_t, Subvolume> subvolumes_;
  std::string deduplicator_;
  std::string obstacle_;
  Seconds taken_at_;
  Seconds next_refresh_ = 0;
  Seconds time_per_lookup_ = 0;
  double of_metadata_ = 0;
};

}  // namespace tierd
