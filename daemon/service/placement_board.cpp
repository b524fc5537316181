#include "service/placement_board.hpp"

#include <cmath>

#include "base/clock.hpp"

namespace tierd {

void PlacementBoard::post(const Json& report, std::shared_ptr<const Survey> survey) {
  const std::lock_guard lock(mutex_);
  if (!report_ || (*report_)["placement"]["state"] != report["placement"]["state"]) state_since_ = uptime();
  if (look_ == Look::begun) look_ = Look::done;
  report_.emplace(report);
  survey_ = std::move(survey);
}

void PlacementBoard::post_glance(Survey glance) {
  const std::lock_guard lock(mutex_);
  survey_ = std::make_shared<const Survey>(std::move(glance));
}

bool PlacementBoard::has_report() const {
  const std::lock_guard lock(mutex_);
  return report_.has_value();
}

void PlacementBoard::look_wanted() {
  const std::lock_guard lock(mutex_);
  look_ = Look::wanted;
}

void PlacementBoard::look_begins() {
  const std::lock_guard lock(mutex_);
  if (look_ == Look::wanted) look_ = Look::begun;
}

Json PlacementBoard::report() const {
  const std::lock_guard lock(mutex_);
  if (!report_) return nullptr;
  Json latest = *report_;
  latest["placement"]["state_age_seconds"] = std::floor(uptime() - state_since_);
  latest["fingerprint"] = look_ == Look::done ? survey_->fingerprint : "";
  return latest;
}

std::shared_ptr<const Survey> PlacementBoard::survey() const {
  const std::lock_guard lock(mutex_);
  return survey_;
}

}  // namespace tierd
