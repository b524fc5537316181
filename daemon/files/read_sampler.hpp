// Turns the traced reads of a pool's devices into reads of files, at a bounded cost however many there are.
#pragma once

#include "btrfs/backrefs.hpp"
#include "host/read_trace.hpp"
#include "policies/files/heat.hpp"
#include "policies/model/device_map.hpp"
#include "pool/survey.hpp"

namespace tierd {

class ReadSampler {
 public:
  // Throws an Error that says why the kernel offers no tracing.
  ReadSampler(const PoolFacts& survey, bool hdds_only);

  using Visitor = std::function<void(const SampledRead& read, bool from_hdd)>;
  // Those since the last call. Without any, it does not even open the filesystem. The survey has a layout.
  void take(const std::shared_ptr<const Survey>& survey, const Visitor& visit);

  // Estimates of the reads that were passed over.
  double of_metadata() const { return of_metadata_; }
  double of_unknown_files() const { return of_unknown_files_; }
  const std::string& last_obstacle() const { return obstacle_; }
  // Files that share data with this one, and through which some of its reads may have come.
  std::set<FileId> sharers_of(FileId file) const;

 private:
  void adapt_period(const std::vector<TracedRead>& reads, Seconds elapsed);
  void note_sharers(const std::vector<ExtentHolder>& holders);

  ReadTrace trace_;
  std::shared_ptr<const Survey> mapped_;
  std::optional<DeviceMap> map_;
  std::shared_ptr<Backrefs::Cache> leaves_ = std::make_shared<Backrefs::Cache>();
  std::set<uint64_t> mounted_;  // subvolumes
  std::map<FileId, std::set<FileId>> sharers_;
  std::string obstacle_;
  Seconds taken_at_;
  Seconds time_per_lookup_ = 0;
  double of_metadata_ = 0;
  double of_unknown_files_ = 0;
};

}  // namespace tierd
