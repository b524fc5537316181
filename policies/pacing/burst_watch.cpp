#include "policies/pacing/burst_watch.hpp"

#include <utility>

namespace tierd {
namespace {

// A slower writer loses little to a drain, and may never end.
constexpr double kShareOfTheRoom = 1.0 / 64;

}  // namespace

void BurstWatch::observe(DataTaken data, Bytes write_room, Seconds now) {
  const Bytes enough = share_of(write_room, kShareOfTheRoom);
  const Seconds last_look = std::exchange(looked_at_, now);
  const bool has_grown = level_ ? data.all > *level_ + enough : goes_on(last_look);
  if (has_grown || data.uncommitted > enough) seen_at_ = now;
  if (level_ && !has_grown && data.all >= *level_ && now - level_at_ < kLongestPause) return;
  level_ = data.all;
  level_at_ = now;
}

}  // namespace tierd
