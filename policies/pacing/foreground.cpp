#include "policies/pacing/foreground.hpp"

#include <functional>

namespace tierd {
namespace {

// If one read in a hundred takes several times as long, this share of the windows shows it.
constexpr double kWorseShare = 0.05;
// A player or a backup reads in bursts.
constexpr Seconds kLongestPause = 10;

std::optional<Seconds> latency_between(const RequestCounters& before, const RequestCounters& after) {
  const auto traffic = traffic_between({before}, {after}, 1);
  // One read may be tierd's own probe.
  return traffic && traffic->reads > 1 ? std::optional(traffic->latency()) : std::nullopt;
}

}  // namespace

void Foreground::step_begins(const RequestCounters& reads, Seconds now) {
  windows_.clear();
  last_seen_ = reads;
  window_began_ = now;
}

void Foreground::end_window(const RequestCounters& reads, Seconds now) {
  if (const auto latency = latency_between(last_seen_, reads)) {
    windows_.push_back(*latency);
    last_seen_ = reads;
  }
  window_began_ = now;
}

Seconds Foreground::step_ends(const RequestCounters& reads, Seconds now) {
  end_window(reads, now);
  last_seen_ = after_step_ = reads;
  last_read_.reset();
  if (windows_.empty()) return 0;
  std::ranges::sort(windows_, std::greater{});
  return windows_[static_cast<size_t>(kWorseShare * real(windows_.size()))];
}

std::optional<Seconds> Foreground::latency_since_step(const RequestCounters& reads, Seconds now) {
  if (latency_between(last_seen_, reads)) {
    last_seen_ = reads;
    last_read_ = now;
  }
  return last_read_ && now - *last_read_ < kLongestPause ? latency_between(after_step_, reads) : std::nullopt;
}

}  // namespace tierd
