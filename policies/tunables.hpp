// The fixed numbers behind placement, each with its reason.
#pragma once

#include "policies/units.hpp"

namespace tierd::tunables {

// The default of `mover.min_free`; docs/placement.md has the measurements that it follows from.
inline constexpr Bytes kMinFree = 5 * GiB;

// A step is abandoned when free space, falling as it does now, would reach the floor within this time.
inline constexpr Seconds kAbortHorizon = 10;
inline constexpr Seconds kWatchInterval = 0.05;

// Up to this much in use, moves are over before anyone acts on a low `df`, and a fence is cheaper than a reserve.
inline constexpr Bytes kBriefMigration = 512 * MiB;

// The lead that wanted devices get over their rivals, so that a writer does not use it up during one move.
inline constexpr Bytes kGenerousLead = 8 * GiB;

// A standing fence is looked after only once in each interval, so it needs this much above the floor.
inline constexpr Bytes kStandingFenceMargin = 16 * GiB;

// The kernel adds a metadata chunk at 80% full. Packing tighter than this would have it undo the move.
inline constexpr double kFullestPacking = 0.75;

// The kernel refuses to shrink a device below this.
inline constexpr Bytes kSmallestDevice = 256 * MiB;

// Above 8 MiB, so that a reserve's pins share a size class with its filler.
inline constexpr Bytes kReservePin = 9 * MiB;

// A reserve is built in about this many batches. One batch and the pins so far are all that `df` misses meanwhile.
inline constexpr size_t kReserveBatches = 25;
inline constexpr double kReserveDip = 0.09;

// For estimates until a move has been timed: relocation on HDDs is bound by seeks for metadata, by bandwidth for data.
inline constexpr double kMetadataBytesPerSecond = 10 * MiB;
inline constexpr double kDataBytesPerSecond = 80 * MiB;
inline constexpr Seconds kStepOverhead = 0.5;
// The kernel looks through all data chunks before it adds one, so a reserve's time grows with the square of its size.
inline constexpr Seconds kReserveTimeForOneTiB = 1;

// After a move that slowed readers down, resting this many times as long keeps it out of their 99th percentile.
inline constexpr double kRestForReaders = 100;
inline constexpr Seconds kUnnoticedMove = 1;
inline constexpr double kNoticeableSlowdown = 1.25;

// One surprise may be a race with a writer; two mean that the model does not fit this kernel.
inline constexpr int kSurprisesToStop = 2;

// Moves after which there are no fewer strays than before. A writer may outrun a few, and then end.
inline constexpr int kFruitlessMoves = 10;

// A stopped run or a stuck chunk is tried again after this, doubling each time up to the limit.
inline constexpr Seconds kFirstBackoff = 10 * kMinute;
inline constexpr Seconds kLongestBackoff = 7 * kDay;

}  // namespace tierd::tunables
