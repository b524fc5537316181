// A placement thread's latest survey and status of a pool, for threads that must not wait on a disk.
#pragma once

#include <memory>
#include <mutex>

#include "policies/advice/pool_status.hpp"
#include "pool/survey.hpp"

namespace tierd {

class PlacementSnapshot {
 public:
  void post(PoolStatus status, std::shared_ptr<const Survey> survey, Seconds now);
  void post_devices(Survey devices_only);
  // The status counts as out of date from the request for a new survey until one that began later is posted.
  void survey_wanted();
  void survey_begins();

  std::optional<PoolStatus> status(Seconds now) const;
  bool has_status() const;
  std::shared_ptr<const Survey> survey() const;  // empty at first, and of the devices alone until there is a status

 private:
  enum class Refresh { done, wanted, begun };

  mutable std::mutex mutex_;
  std::optional<PoolStatus> status_;
  std::shared_ptr<const Survey> survey_;
  Seconds state_since_ = 0;
  Refresh refresh_ = Refresh::done;
};

}  // namespace tierd
