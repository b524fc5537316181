// The fixed numbers behind placement, each with its reason.
#pragma once

#include "policies/core/units.hpp"

namespace tierd::tunables {

// The default of `mover.min_free`; docs/placement.md has the measurements that it follows from.
inline constexpr Bytes kMinFree = 5 * GiB;

// A step is abandoned when free space, falling as it does now, would reach the floor within this time.
inline constexpr Seconds kAbortHorizon = 10;
inline constexpr Seconds kWatchInterval = 0.05;

// A fix of up to this much is not worth waking the HDDs for.
inline constexpr Bytes kBriefMigration = 512 * MiB;

// The fence goes up when the metadata chunks would be full within this time, or have no more room than this.
inline constexpr Seconds kRoomLookahead = 0.3;
inline constexpr Bytes kLeastRoomUnfenced = 8 * MiB;
inline constexpr Seconds kNewChunkInterval = 0.005;  // between two looks for the chunk that a fence is waiting for

// A move of this much data is over about as soon as a fence could be raised and lifted without it.
inline constexpr Bytes kBriefDataMove = 64 * MiB;

// A fence that has had no effect for this long is lifted. One that stands for the grace beyond that is critical.
inline constexpr Seconds kFenceLimit = kMinute;
inline constexpr Seconds kFenceGrace = 15;

// A worker records a new chunk within microseconds, unless it has to read the trees from a busy disk.
inline constexpr Seconds kWaitForChunkItems = 2;
// A block group's item is stale once it has differed from its extents alike after four commits.
inline constexpr size_t kLooksAtUsage = 5;
// Each mend can leave a new chunk to check. The last pass only reports.
inline constexpr size_t kAuditPasses = 5;
inline constexpr Seconds kAuditLimit = 30;  // for one pass, without its mends
// One step makes fewer than this, except for a reserve, whose chunks hold no data of a user's.
inline constexpr size_t kGroupsAuditedAfterReboot = 32;
// If this much lands in older chunks first, moving the stale one is no dearer.
inline constexpr Bytes kMostHeldToMend = GiB;
inline constexpr Seconds kMendLimit = 10 * kMinute;
inline constexpr Seconds kGraceToMend = 10;  // after a request to stop

// Newer btrfs-progs look only once a minute whether a queued command may start.
inline constexpr Seconds kWaitForQueuedCommand = 90;

// Error counts that have not changed for this long are history.
inline constexpr Seconds kErrorsStayNew = kDay;
// Shorter stalls steer reads, but do not abort a move.
inline constexpr Seconds kStallThatStopsMoves = 5;
// A move that has met a read error gets this long to fail by itself, so that its chunk can be named.
inline constexpr Seconds kGraceAfterReadError = 5;

// After a move went against the hints, tierd uses fences for this long, and then tries the hints again.
inline constexpr Seconds kDistrustOfHints = kDay;

// The lead that wanted devices get over their competitors, so that a writer does not use it up during one move.
inline constexpr Bytes kGenerousLead = 8 * GiB;

// A standing fence is looked after only once in each interval, so it needs this much above the floor.
inline constexpr Bytes kStandingFenceMargin = 16 * GiB;

// The kernel adds a metadata chunk at 80% full. Packing tighter than this would have it undo the move.
inline constexpr double kFullestPacking = 0.75;

// The kernel refuses to shrink a device below this.
inline constexpr Bytes kSmallestDevice = 256 * MiB;

// Above 8 MiB, so that a reserve's anchors share a size class with its filler.
inline constexpr Bytes kReserveAnchor = 9 * MiB;

// A reserve is built in about this many batches. One batch and the anchors so far are all that `df` misses meanwhile.
inline constexpr size_t kReserveBatches = 25;
inline constexpr double kReserveDip = 0.09;

// Data is moved to join a device's short holes only if this share of the device is enough. The chunks that
// btrfs-convert makes for the tables of ext4 are about 2%.
inline constexpr double kMostMovedToJoinHoles = 0.05;

// After a move that slowed readers down, resting this many times as long keeps it out of their 99th percentile.
inline constexpr double kRestForReaders = 100;
// But a move that relieves those very readers waits only this many times as long.
inline constexpr double kRestBeforeRelief = 3;
inline constexpr Seconds kUnnoticedMove = 1;
inline constexpr double kNoticeableSlowdown = 1.25;

// The kernel's smallest size class holds extents of up to this length.
inline constexpr Bytes kSmallExtent = 128 * KiB;
// A chunk of large extents is rewritten for the sake of its small ones only if they are at least this share of it.
inline constexpr double kLeastSmallShare = 0.001;
// Holding a gap takes two or three pieces, and each some 50 microseconds and 150 bytes of metadata.
inline constexpr size_t kMostGapsHeld = 1'000'000;
// The most that a striped chunk may take along in the holes of the wrong devices.
inline constexpr Bytes kMostPlugged = 4 * GiB;
// Writers may take this much of the room in small-extent chunks before a hold does.
inline constexpr Bytes kLeastSmallRoomUnfenced = 32 * MiB;

// Files are copied in pieces of up to this length, which is the longest of the kernel's medium size class. Streaming
// writers make longer extents, and so stay out of the copies' chunks.
inline constexpr Bytes kLongestPiece = 8 * MiB;
// One step rewrites no more than this, so that pacing and blockers get their say every few seconds.
inline constexpr Bytes kRewrittenInOneStep = 256 * MiB;
inline constexpr size_t kFilesInOneStep = 4096;
// Room for less than this counts as none.
inline constexpr Bytes kLeastUsefulRoom = MiB;
// Their plugs are missing from `df` until files take their place.
inline constexpr size_t kMostChunksOpenedAtOnce = 16;
// Other writers can take the gaps in a chunk of copies. It leaves only if the budget is exceeded by this share, or by
// at least this much.
inline constexpr double kBudgetTolerance = 0.25;
inline constexpr Bytes kLeastBudgetTolerance = 64 * MiB;

// A chunk takes the place of another only if it is worth this many times as much.
inline constexpr double kWorthToDisplace = 2;
// A chunk of which this share is wanted is worth its space, whatever else is waiting for it.
inline constexpr double kEnoughOfAChunk = 0.75;
// This much compressed bulk is worth as much as one small file.
inline constexpr Bytes kBulkPerSmallFile = 16 * MiB;
inline constexpr Bytes kLargestSmallFile = MiB;
// A part of a file, or a chunk, is worth moving once it has cost a seek for every so many bytes. That takes about as
// long as copying a quarter of them.
inline constexpr Bytes kBytesPerSeek = 4 * MiB;
// Room for new writes counts as used up when less than this share of a chunk is left.
inline constexpr double kLeastOpenRoom = 0.125;
// `write_room: auto`, for each size class.
inline constexpr double kWriteRoomShareOfSsds = 0.05;
inline constexpr Bytes kMostAutomaticWriteRoom = 8 * GiB;
// Outside a step, `df` lacks at most 2% of the free space under `writes`: this much in gaps, and the rest in plugs.
inline constexpr double kShareHeldInGaps = 0.015;
inline constexpr double kShareHeldInPlugs = 0.005;
// `metadata_room: auto` lets metadata double, or grow to this share of the pool, which few exceed.
inline constexpr double kMetadataShareOfPool = 0.01;
// But a forecast alone gets no more than this share of the SSDs.
inline constexpr double kForecastShareOfSsds = 0.1;
inline constexpr size_t kFewestChunksOfRoom = 4;
// Once data must leave, this share of the room is cleared on top, so that it does not leave chunk by chunk.
inline constexpr double kRoomHysteresis = 0.25;

// One surprise may be a race with a writer; two mean that the model does not fit this kernel.
inline constexpr int kSurprisesToStop = 2;

// Moves after which there are no fewer strays than before. A writer may outrun a few, and then end.
inline constexpr int kFruitlessMoves = 10;

// A stopped run or a stuck chunk is tried again after this, doubling each time up to the limit.
inline constexpr Seconds kFirstBackoff = 10 * kMinute;
inline constexpr Seconds kLongestBackoff = 7 * kDay;

}  // namespace tierd::tunables
