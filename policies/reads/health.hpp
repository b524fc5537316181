// One device's health, from one reading of its counters after another.
#pragma once

#include "policies/core/event.hpp"
#include "policies/reads/symptoms.hpp"

namespace tierd {

enum class Health { unknown, healthy, slow, stalled, missing };
constexpr auto names_of(Health) { return std::array{"unknown", "healthy", "slow", "stalled", "missing"}; }

struct Reading {
  bool missing = false;
  std::optional<DiskCounters> own;
  std::optional<DiskCounters> beneath;
  std::optional<uint64_t> errors;  // btrfs's count, where it was read
};

class HealthWatch {
 public:
  HealthWatch(DeviceClass device_class, const Baseline& baseline) : class_(device_class), baseline_(baseline) {}

  // A gap longer than `longest_gap` was a suspend or the like, and what happened in it is not judged.
  void take(const Reading& reading, Seconds now, Seconds longest_gap);
  // Returns the change of verdict, if it is worth telling. `peer` is as for exceeded_norm().
  std::optional<Event> judge(const std::optional<Sample>& peer);

  DeviceClass device_class() const { return class_; }
  void recall(const Baseline& baseline) { baseline_ = baseline; }
  Health health() const { return health_; }
  const std::string& reason() const { return reason_; }
  bool sick() const { return health_ == Health::slow || health_ == Health::stalled; }
  bool improving() const { return sick() && good_.samples > 0 && !seemed_well_; }
  Seconds silence() const { return now_ - silent_since_.value_or(now_); }  // with requests in flight
  bool has_pool_news() const { return has_pool_news_; }  // it has just gone, come back, or had its first errors
  bool flaps() const;
  bool needs_close_watch() const;
  bool awaits_verdict() const;
  const Baseline& baseline() const { return baseline_; }
  const Traffic& traffic() const { return traffic_; }
  uint64_t reads_in_flight() const { return reading_.own ? reading_.own->reads_in_flight : 0; }
  std::optional<Sample> fresh_sample() const;
  std::optional<Seconds> latency() const;  // of recent reads, as their readers saw it

  // For the model: how many requests it serves at once, and how long one takes with no queue.
  double slots() const;
  std::optional<Seconds> service_time() const { return service_time_; }
  Seconds service_time_when_sick(Seconds when_well) const;

 private:
  struct Streak {
    int samples = 0;
    double requests = 0;
    Seconds since = 0;
    Seconds last = 0;
    void extend(double count, Seconds elapsed, Seconds now);
  };

  void follow_silence(const Reading& before, Seconds previous_time);
  std::optional<Event> judge_latency(const std::optional<Sample>& peer);
  std::optional<Event> fall_ill(Health health, const char* cause, const std::string& reason, Seconds service_time);
  std::optional<Event> recover(double good_requests);
  Event verdict(Health health, const char* cause, const std::string& reason);

  DeviceClass class_;
  Baseline baseline_;
  Health health_ = Health::unknown;
  std::string reason_ = "it has not been read yet";

  Reading reading_;
  Seconds now_ = 0;
  Traffic traffic_;
  std::optional<Sample> sample_;  // the latest
  std::optional<Seconds> sampled_at_;
  LoadPoint recent_;
  std::optional<Seconds> service_time_;

  std::optional<Seconds> last_completion_;
  std::optional<Seconds> silent_since_;  // with requests in flight
  Seconds waking_until_ = -1;
  std::optional<uint64_t> errors_;
  uint64_t new_errors_ = 0;

  Streak suspect_;
  Streak good_;
  size_t relapses_ = 0;
  Seconds last_bad_ = 0;
  Seconds spell_began_ = 0;
  Seconds held_until_ = 0;
  Seconds sick_service_time_ = 0;
  bool has_pool_news_ = false;
  bool long_spell_ = false;
  bool ever_sick_ = false;
  bool last_was_stall_ = false;
  bool seemed_well_ = true;  // since it was last found sick
};

std::string latency_text(Seconds latency);

}  // namespace tierd
