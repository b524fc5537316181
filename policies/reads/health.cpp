#include "policies/reads/health.hpp"

#include <utility>

#include "policies/reads/tunables.hpp"

namespace tierd {
namespace {

using namespace tunables;

constexpr double kRecentReads = 6;
constexpr Seconds kStalledServiceTime = 5;
constexpr Seconds kFastestDisk = 0.05 * kMillisecond;
constexpr double kHddStreamingRate = 200e6;
constexpr double kSsdStreamingRate = 2e9;

}  // namespace

std::string latency_text(Seconds latency) {
  return latency >= 1 ? duration_text(latency)
                      : decimal(latency / kMillisecond, latency < 10 * kMillisecond ? 1 : 0) + " ms";
}

void HealthWatch::Streak::extend(double count, Seconds elapsed, Seconds now) {
  if (samples++ == 0) since = now - elapsed;
  requests += count;
  last = now;
}

void HealthWatch::take(const Reading& reading, Seconds now, Seconds longest_gap) {
  const Reading before = std::exchange(reading_, reading);
  const Seconds previous_time = std::exchange(now_, now);
  const Seconds elapsed = now - previous_time;
  const auto between = [&](const std::optional<DiskCounters>& from, const std::optional<DiskCounters>& to) {
    return from && to && elapsed <= longest_gap ? traffic_between(*from, *to, elapsed) : std::nullopt;
  };
  new_errors_ = reading.errors && errors_ ? minus_or_zero(*reading.errors, *errors_) : 0;
  has_pool_news_ = reading.missing != before.missing || (new_errors_ > 0 && now >= held_until_);
  // Clearing the counts is the owner's word that the cause is mended.
  if (reading.errors && reading.errors < errors_) held_until_ = 0;
  if (reading.errors) errors_ = reading.errors;
  const auto own = between(before.own, reading.own);
  traffic_ = own.value_or(Traffic{});
  if (!own) {
    silent_since_ = last_completion_ = std::nullopt;
    suspect_ = {};
    return;
  }
  follow_silence(before, previous_time);
  if (own->reads == 0 || (now <= waking_until_ && own->latency() > 10 * kHddCeiling)) return;

  sample_ = sample_of(*own, between(before.beneath, reading.beneath));
  sampled_at_ = now;
  const double weight = own->reads / (std::min(recent_.reads, kRecentReads) + own->reads);
  recent_ = {recent_.reads + own->reads, 1, recent_.latency + weight * (sample_->latency - recent_.latency)};
  const Seconds unqueued = sample_->latency / std::max(1.0, sample_->depth / slots());
  const Seconds transfer = own->read_size() / (class_ == DeviceClass::ssd ? kSsdStreamingRate : kHddStreamingRate);
  const Seconds service = std::max({unqueued - transfer, unqueued / 4, kFastestDisk});
  service_time_ = service_time_ ? *service_time_ + weight * (service - *service_time_) : service;
}

// A hung disk shows no latency at all, only requests in flight and no completions. So does one that spins up.
void HealthWatch::follow_silence(const Reading& before, Seconds previous_time) {
  const bool completed = traffic_.reads + traffic_.others > 0;
  const bool waiting = reading_.own->in_flight > 0;
  const bool may_sleep =
      class_ != DeviceClass::ssd && !silent_since_ && health_ != Health::stalled &&
      (!last_completion_ || (before.own->in_flight == 0 && now_ - *last_completion_ >= kMaySleepAfter));
  if (may_sleep && (waiting || completed)) waking_until_ = now_ + kLongestSpinUp;
  if (completed) {
    last_completion_ = now_;
    waking_until_ = std::min(waking_until_, now_ + 2 * kCloseWatchInterval);
  }
  if (completed || !waiting) {
    silent_since_.reset();
  } else if (!silent_since_) {
    silent_since_ = before.own->in_flight > 0 ? previous_time : now_;
  }
}

std::optional<Event> HealthWatch::judge(const std::optional<Sample>& peer) {
  if (reading_.missing) {
    if (health_ == Health::missing) return std::nullopt;
    return verdict(Health::missing, "missing", "btrfs cannot reach it");
  }
  if (health_ == Health::missing) return verdict(Health::unknown, "back", "it is back, and has not been read yet");
  if (silence() >= (reads_in_flight() > 0 ? kStalledRead : kStalledWrite) && now_ > waking_until_) {
    auto event = fall_ill(
        Health::stalled, "no-completions",
        counted(reading_.own->in_flight, "request") + " in flight, and none completed for " + duration_text(silence()),
        kStalledServiceTime);
    if (event) event->numbers = {{"in_flight", real(reading_.own->in_flight)}, {"silent_seconds", silence()}};
    return event;
  }
  if (new_errors_ > 0) {
    held_until_ = now_ + kHoldAfterErrors;
    auto event = fall_ill(Health::slow, "errors", "btrfs counted " + counted(new_errors_, "new error") + " on it",
                          kStalledServiceTime);
    long_spell_ = true;
    if (event) event->numbers["errors"] = real(new_errors_);
    return event;
  }
  if (sampled_at_ == now_) return judge_latency(peer);
  // A stall is over when requests complete briskly again, even if nobody reads.
  const bool writes_flow = traffic_.reads == 0 && reads_in_flight() == 0 &&
                           traffic_.busy < traffic_.others * kHddCeiling * kAllowanceForWrites;
  return sick() && last_was_stall_ && writes_flow ? recover(traffic_.others) : std::nullopt;
}

std::optional<Event> HealthWatch::judge_latency(const std::optional<Sample>& peer) {
  const Sample& sample = *sample_;
  if (const auto norm = exceeded_norm(sample, class_, baseline_, peer)) {
    if (now_ - suspect_.last > 2 * kFreshFor) suspect_ = {};
    suspect_.extend(traffic_.reads, traffic_.elapsed, now_);
    good_ = {};
    if (suspect_.samples < kSuspectSamples || suspect_.requests < kSuspectReads ||
        now_ - suspect_.since < kSuspectTime) {
      return std::nullopt;
    }
    auto event = fall_ill(Health::slow, "latency",
                          "reads take " + latency_text(recent_.latency) + " at a queue depth of " +
                              decimal(sample.depth, 1) + ", where " + latency_text(*norm) + " is the most to expect",
                          service_time_.value_or(0));
    if (event) event->numbers["expected_ms"] = *norm / kMillisecond;
    return event;
  }
  suspect_ = {};
  if (sick()) {
    if (shows_health(sample, class_)) return recover(traffic_.reads);
    good_.requests = std::max(0.0, good_.requests - traffic_.reads);
    return std::nullopt;
  }
  if (health_ == Health::unknown) verdict(Health::healthy, "", "its reads take no longer than expected");
  if (sample.plain && (class_ == DeviceClass::ssd || sample.latency >= kCacheHit)) baseline_.learn(sample);
  return std::nullopt;
}

std::optional<Event> HealthWatch::fall_ill(Health health, const char* cause, const std::string& reason,
                                           Seconds service_time) {
  if (std::exchange(seemed_well_, false)) {
    relapses_ = ever_sick_ && now_ - last_bad_ < kRelapsesForgotten ? relapses_ + 1 : 0;
    spell_began_ = now_;
  }
  long_spell_ = (sick() && long_spell_) || now_ - spell_began_ > kBriefSpell;
  ever_sick_ = true;
  last_was_stall_ = health == Health::stalled;
  last_bad_ = now_;
  good_ = {};
  sick_service_time_ = service_time;
  if (health == health_) return std::nullopt;
  return verdict(health, cause, reason);
}

std::optional<Event> HealthWatch::recover(double good_requests) {
  good_.extend(good_requests, traffic_.elapsed, now_);
  seemed_well_ |= good_.requests >= kGoodReads && now_ - good_.since >= kHolds.front();
  const Seconds hold = kHolds.at(std::min(relapses_, kHolds.size() - 1));
  if (good_.requests >= kGoodReads && now_ - good_.since >= hold && now_ >= held_until_) {
    // Probes seek where real reads may not, so they are no measure to set beside the other disks'.
    service_time_.reset();
    return verdict(Health::healthy, "recovered", "it has answered well for " + duration_text(now_ - good_.since));
  }
  if (health_ != Health::stalled || now_ - good_.since < kHolds.front()) return std::nullopt;
  return verdict(Health::slow, "on-probation",
                 "it stalls now and then, and must answer well for " + duration_text(hold));
}

Event HealthWatch::verdict(Health health, const char* cause, const std::string& reason) {
  health_ = health;
  reason_ = reason;
  Event event{"health", cause, name(health) + ": " + reason,
              sick() || health == Health::missing ? Severity::warning : Severity::info};
  if (sample_)
    event.numbers = {
        {"latency_ms", recent_.latency / kMillisecond}, {"depth", sample_->depth}, {"relapses", real(relapses_)}};
  return event.severity == Severity::info ? as_all_clear(event) : event;
}

bool HealthWatch::flaps() const { return relapses_ >= kRelapsesOfAFlapper && now_ - last_bad_ < kRelapsesForgotten; }

bool HealthWatch::needs_close_watch() const {
  const bool suspect = suspect_.samples > 0 && now_ - suspect_.last < kSuspectTime;
  return (!sick() && suspect) || (silent_since_ && health_ != Health::stalled && now_ > waking_until_);
}

bool HealthWatch::awaits_verdict() const {
  return !sick() && suspect_.samples > 0 && now_ - suspect_.since < kWaitForVerdict;
}

std::optional<Sample> HealthWatch::fresh_sample() const {
  return sampled_at_ && now_ - *sampled_at_ <= kFreshFor ? sample_ : std::nullopt;
}

std::optional<Seconds> HealthWatch::latency() const {
  return sample_ && health_ != Health::missing ? std::optional(recent_.latency) : std::nullopt;
}

double HealthWatch::slots() const {
  const bool flash =
      class_ == DeviceClass::ssd || (class_ == DeviceClass::unknown && service_time_.value_or(1) < kCacheHit);
  return flash ? kSsdSlots : kHddSlots;
}

Seconds HealthWatch::service_time_when_sick(Seconds when_well) const {
  return std::max(flaps() && !long_spell_ ? 0 : sick_service_time_, kFlapperPenalty * when_well);
}

}  // namespace tierd
