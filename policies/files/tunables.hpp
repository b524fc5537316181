// The fixed numbers behind heat and the moves of files, each with its reason.
#pragma once

#include "policies/core/tunables.hpp"
#include "policies/core/units.hpp"

namespace tierd::tunables {

// Heat is kept for parts of files, so that the busy part of a large image can be promoted alone. Short ones use scarce
// space better, and long ones are found with fewer samples.
inline constexpr Bytes kShortestHeatRegion = MiB;
inline constexpr Bytes kLongestHeatRegion = 64 * MiB;
inline constexpr Bytes kHeatRegionsInSpace = 2048;
// About 10 MiB of memory.
inline constexpr size_t kMostHeatRegions = 65'536;
// Each costs a lookup in the filesystem's trees.
inline constexpr double kHeatSamplesPerSecond = 300;
inline constexpr double kShareOfTimeForLookups = 0.05;
inline constexpr Seconds kHeatChoiceInterval = 5;
inline constexpr Seconds kHeatSaveInterval = 15 * kMinute;
inline constexpr Seconds kRetryTracingAfter = 10;

// What a nightly backup leaves has faded to a sixteenth by the next one.
inline constexpr Seconds kHeatHalfLife = 6 * kHour;
// On a busy pool heat also halves with every so many samples of regions that are read again, or so many for each of
// them. So it follows a change of load as soon as the samples can show one.
inline constexpr double kSamplesToHalve = 2000;
inline constexpr double kSamplesToHalvePerRegion = 28;
inline constexpr double kForgottenReads = 0.1;
// A region is hot once reading has been seen to go back in it about three times.
inline constexpr double kLeastRereads = 2.5;
// One pass through a file steps back this far, and this soon, where an extent is compressed or spans two stripes.
inline constexpr Bytes kReorderingDistance = MiB;
inline constexpr Seconds kReorderingTime = 1;

// A region must be this many times as hot as a promoted one to take its place.
inline constexpr double kHeatToDisplace = 2;
// A promoted region that no read has reached for this long is demoted.
inline constexpr Seconds kCooledAfter = 7 * kDay;
// Snapshots keep demoted copies on the SSDs. Once they are this share of the hot chunks, a swap would only add to them.
inline constexpr double kMostUnclaimedShare = 0.25;
// Finding such chunks takes a walk of the chosen files, and clearing one means promoting the rest of it again.
inline constexpr Seconds kGarbageScanInterval = kHour;

// After a chosen file was last seen to be written to, room is kept open for it for this long.
inline constexpr Seconds kLiveFor = kDay;
// While new data is to land on the SSDs, a pool that is written to is surveyed this often, or for this share of the
// time.
inline constexpr Seconds kRoomSurveyInterval = 2;
inline constexpr double kShareOfTimeForSurveys = 0.02;
// For a file that was leased, kept changing or could not be read.
inline constexpr Seconds kRetryFilesAfter = 10 * kMinute;
// For one whose rewrite would have cost too much. Snapshots expire and limits change with no sign in the file.
inline constexpr Seconds kRetryRefusedFilesAfter = kHour;

}  // namespace tierd::tunables
