#include "placement/snapshot.hpp"

#include <cmath>

namespace tierd {

void PlacementSnapshot::post(PoolStatus status, std::shared_ptr<const Survey> survey, Seconds now) {
  const std::lock_guard lock(mutex_);
  if (!status_ || status_->placement.state != status.placement.state) state_since_ = now;
  if (refresh_ == Refresh::begun) refresh_ = Refresh::done;
  status_ = std::move(status);
  survey_ = std::move(survey);
}

void PlacementSnapshot::post_devices(Survey devices_only) {
  const std::lock_guard lock(mutex_);
  survey_ = std::make_shared<const Survey>(std::move(devices_only));
}

void PlacementSnapshot::survey_wanted() {
  const std::lock_guard lock(mutex_);
  refresh_ = Refresh::wanted;
}

void PlacementSnapshot::survey_begins() {
  const std::lock_guard lock(mutex_);
  if (refresh_ == Refresh::wanted) refresh_ = Refresh::begun;
}

std::optional<PoolStatus> PlacementSnapshot::status(Seconds now) const {
  const std::lock_guard lock(mutex_);
  auto latest = status_;
  if (latest) latest->placement.state_age = std::floor(std::max(now - state_since_, 0.0));
  if (latest && refresh_ != Refresh::done) latest->fingerprint.clear();
  return latest;
}

bool PlacementSnapshot::has_status() const {
  const std::lock_guard lock(mutex_);
  return status_.has_value();
}

std::shared_ptr<const Survey> PlacementSnapshot::survey() const {
  const std::lock_guard lock(mutex_);
  return survey_;
}

}  // namespace tierd
