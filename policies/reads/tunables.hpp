// The fixed numbers behind health and read steering, each with its reason.
#pragma once

#include <array>

#include "policies/core/units.hpp"

namespace tierd::tunables {

inline constexpr Seconds kMillisecond = 0.001;

// While a disk looks wrong it is sampled this often, so that three samples fit in well under 3 s.
inline constexpr Seconds kCloseWatchInterval = 0.25;

// No healthy disk needs longer for a request: a slow laptop HDD seeks in 18 ms and streams 60 MB/s on inner tracks.
inline constexpr Seconds kHddCeiling = 25 * kMillisecond;
inline constexpr double kHddSlowestRate = 60e6;
inline constexpr Seconds kSsdCeiling = 3 * kMillisecond;
inline constexpr double kSsdSlowestRate = 100e6;
// Flushes and garbage collection make reads wait far longer beside writes than beside other reads.
inline constexpr double kAllowanceForWrites = 4;
// The ceiling for large writes is so high that a sick disk which takes two at a time comes near it.
inline constexpr double kWellWithinCeiling = 0.5;

// How many times its own baseline, or its peers' latency, makes a disk suspect.
inline constexpr double kTimesUsual = 4;
// An HDD that answers faster than this did not seek, so it says nothing about its mechanics.
inline constexpr Seconds kCacheHit = 2 * kMillisecond;
inline constexpr Bytes kSmallRequest = 64 * KiB;

// One long request, such as a recalibration, spoils one sample. Sickness spoils every one.
inline constexpr int kSuspectSamples = 3;
inline constexpr double kSuspectReads = 8;
inline constexpr Seconds kSuspectTime = 1.2;
// A switch takes a suspect's reads away, and the evidence with them. So it waits for the verdict, but only this long.
inline constexpr Seconds kWaitForVerdict = 1.8;

inline constexpr Seconds kStalledRead = 1.5;
inline constexpr Seconds kStalledWrite = 10;  // a cache flush or a trim may take seconds
// The shortest standby timer that hdparm can set, and the longest that a large HDD takes to spin up.
inline constexpr Seconds kMaySleepAfter = 5;
inline constexpr Seconds kLongestSpinUp = 30;

// How long a disk must answer well to be healthy again, by its number of relapses.
inline constexpr std::array kHolds{5.0, 60.0, 15 * kMinute, 30 * kMinute, kHour};
inline constexpr size_t kRelapsesOfAFlapper = 2;
inline constexpr Seconds kRelapsesForgotten = 6 * kHour;
inline constexpr Seconds kHoldAfterErrors = 10 * kMinute;
inline constexpr double kGoodReads = 5;
// A flapper with spells shorter than this is not chased, but counted as evenly that many times slower.
inline constexpr Seconds kBriefSpell = 15;
inline constexpr double kFlapperPenalty = 4;

inline constexpr Seconds kProbeInterval = 2;
inline constexpr Seconds kFreshFor = 15;  // a latency without new samples

// Typical disks, for the model. Healthy HDDs all count as typical: cache hits hide what their seeks cost.
inline constexpr Seconds kHddLatency = 8 * kMillisecond;
inline constexpr Seconds kSsdLatency = 0.3 * kMillisecond;
inline constexpr double kHddSlots = 2;
inline constexpr double kSsdSlots = 16;

// Healthy disks of a class whose latencies differ by less than this factor count as equal.
inline constexpr double kAlike = 2.5;

// A sick disk's figures stand so far above the noise that a smaller gain is real.
inline constexpr double kClearGain = 1.2;
inline constexpr double kClearGainWhenSick = 1.08;
inline constexpr double kGoodEnoughToShare = 0.95;
inline constexpr double kNegligibleShare = 0.02;  // of the reads
inline constexpr Seconds kGainMustLast = 3;
inline constexpr Seconds kLargeGainMustLast = 1;
inline constexpr Seconds kSettleTime = 1;
inline constexpr Seconds kCheckTime = 3;
inline constexpr Seconds kFirstBan = 10 * kMinute;

// Each switch writes a line to the kernel's log.
inline constexpr size_t kSwitchesPerHour = 60;
inline constexpr size_t kSwitchesPerHourWhenFlapping = 12;
inline constexpr size_t kSwitchesKeptForSickness = 2;

}  // namespace tierd::tunables
