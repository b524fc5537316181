// Where a placement thread posts its latest view of a pool, for threads that must not wait on a disk.
#pragma once

#include <memory>
#include <mutex>

#include "service/json.hpp"
#include "service/survey.hpp"

namespace tierd {

class PlacementBoard {
 public:
  void post(const Json& report, std::shared_ptr<const Survey> survey);
  void post_glance(Survey glance);
  // The report counts as out of date from the request for a new look until one that began later is posted.
  void look_wanted();
  void look_begins();

  bool has_report() const;
  Json report() const;
  std::shared_ptr<const Survey> survey() const;  // empty at first, and then a glance until there is a report

 private:
  enum class Look { done, wanted, begun };

  mutable std::mutex mutex_;
  std::optional<Json> report_;
  std::shared_ptr<const Survey> survey_;
  Seconds state_since_ = 0;
  Look look_ = Look::done;
};

}  // namespace tierd
