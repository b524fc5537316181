// Samples one pool's disks, and keeps their health and load. It never waits on a disk.
#pragma once

#include "btrfs/disk_stats.hpp"
#include "policies/advice/pool_status.hpp"
#include "policies/reads/load.hpp"
#include "pool/survey.hpp"

namespace tierd {

class Monitor {
 public:
  // A disk that is still there keeps what is known of it.
  void follow(const Survey& survey);
  std::vector<Event> sample(Seconds interval);

  const PoolHealth& health() const { return health_; }
  Load& load() { return load_; }
  const Load& load() const { return load_; }
  bool needs_close_watch() const;

  // The baselines that have changed since the last call.
  std::map<std::string, Baseline> take_baselines();
  // Fills in the health and read figures of a pool's status.
  void annotate(PoolStatus& status) const;

 private:
  struct Source {
    std::string identity;
    std::string description;
    std::string baseline_key;
    Baseline saved;
    DiskStats stats;
  };
  std::map<DevId, Source> sources_;
  PoolHealth health_;
  Load load_;
  bool stored_unknown_ = false;  // the first survey, of the devices alone, comes before the database is read
};

}  // namespace tierd
