#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <numeric>

#include "policies/claims/goal.hpp"
#include "policies/model/room.hpp"
#include "policies/pacing/space_watch.hpp"
#include "tests/policies/pools.hpp"

namespace tierd {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Gt;
using testing::HasSubstr;
using testing::Lt;

TEST(Plan, FencesTheHddsForEachStray) {
  const Plan plan = common_pool().plan();
  ASSERT_EQ(plan.steps.size(), 2U);
  for (const Step& step : plan.steps) {
    EXPECT_THAT(as_move(step).destination, ElementsAre(3, 4));
    EXPECT_EQ(common(step).fences.size(), 2U);
  }
  EXPECT_EQ(plan.misplaced_metadata, GiB + 32 * MiB);
}

TEST(Plan, NeedsNoFenceWhereTheSsdsAreRoomiest) {
  const Plan plan = TestPool(Profile::raid1, Profile::raid1).hdds(2, 100 * GiB).in_use().ssds(2, TiB).plan();
  ASSERT_FALSE(plan.steps.empty());
  EXPECT_TRUE(std::ranges::none_of(plan.steps, lowers_free_space));
}

TEST(Plan, ReservesOnlyWhatAFenceCannotOrMayNotTake) {
  const auto reserved = [](const Plan& plan) {
    Bytes total = 0;
    for (const Step& step : plan.steps) {
      if (const auto* reserve = std::get_if<BuildReserve>(&step)) total += reserve->bytes;
    }
    EXPECT_EQ(plan.strays_left, 0U);
    return total;
  };
  EXPECT_EQ(reserved(part_filled_pool(0.75).plan()), 0U);
  EXPECT_THAT(reserved(part_filled_pool(0.75).plan({.floor = {TiB}})), AllOf(Gt(800 * GiB), Lt(TiB)));
}

// As btrfs-convert leaves it: a data chunk of this length at every 2 GiB of the one HDD.
TestPool converted_pool(Bytes length, Bytes size = 200 * GiB) {
  TestPool pool(Profile::single, Profile::raid1);
  pool.hdds(1, size).ssds(2, 16 * GiB);
  for (Bytes at = MiB; at + length < size; at += 2 * GiB)
    pool.layout.chunks.push_back({at, length, length, Kind::data, Profile::single, {{1, at}}});
  return pool.grow(Kind::metadata, 1, 0.01).grow(Kind::system, 1, 0.01);
}

TEST(Plan, JoinsTheSliversOfALoneHddAndKeepsRoomForMetadata) {
  for (const Bytes size : {60 * GiB, 200 * GiB, 500 * GiB}) {
    const TestPool pool = converted_pool(32 * MiB, size);
    const Plan plan = pool.plan();
    EXPECT_EQ(plan.strays_left, 0U) << plan.leftover_reason;
    EXPECT_THAT(as_move(plan.steps.back()).destination, ElementsAre(2, 3));
    for (const Step& step : plan.steps) {
      for (const Fence& fence : common(step).fences) EXPECT_EQ(fence.devid, 1U);
    }
  }
}

TEST(Plan, MovesNoGreatShareOfTheDataForTheSystemChunk) {
  const Plan plan = converted_pool(300 * MiB).plan();
  EXPECT_EQ(plan.strays_left, 1U);
  EXPECT_THAT(plan.leftover_reason, HasSubstr("free space between their chunks"));
  for (const Step& step : plan.steps) EXPECT_NE(common(step).motive, Motive::compaction);
}

TEST(Plan, UsesNoLeverWhileTheOtherChunksHoldWhatMoves) {
  const Plan plan = part_filled_pool(0.1).plan();
  EXPECT_EQ(std::ranges::find_if(plan.steps, lowers_free_space) - plan.steps.begin(), 17);
  // What was gathered into the oldest chunk moves again with it.
  const MoveChunk& last_metadata = as_move(plan.steps.at(plan.steps.size() - 2));
  EXPECT_EQ(last_metadata.chunk.used, GiB);
  EXPECT_THAT(last_metadata.destination, ElementsAre(3, 4));
  EXPECT_EQ(plan.strays_left, 0U);
}

TEST(Plan, KeepsAboveSnappersLimitOrSaysThatItCannot) {
  const Plan roomy = common_pool().plan({.floor = {TiB}, .min_free_is_snappers = true});
  EXPECT_EQ(roomy.strays_left, 0U);
  for (const Step& step : roomy.steps) EXPECT_GE(common(step).lowest_free, TiB);
  const Plan tight = common_pool().plan({.floor = {4 * TiB}, .min_free_is_snappers = true});
  EXPECT_EQ(tight.state, PlacementState::blocked);
  EXPECT_THAT(tight.remedy, HasSubstr("FREE_LIMIT"));
}

TEST(Plan, NeverPutsBothCopiesOnPartitionsOfOneDisk) {
  TestPool pool = common_pool();
  pool.layout.devices[3].disks = pool.layout.devices[2].disks;
  const Plan plan = pool.plan();
  ASSERT_FALSE(plan.steps.empty());
  for (const Step& step : plan.steps) EXPECT_NE(as_move(step).destination, (std::vector<DevId>{3, 4}));
}

TEST(Plan, SuggestsAMirrorAsSafeAsTheStripedMetadataThatItCannotSteer) {
  for (const auto& [striped, mirror] : {std::pair(Profile::raid5, "=raid1,soft"), {Profile::raid6, "=raid1c3,soft"}}) {
    TestPool pool = TestPool(Profile::raid1, striped).hdds(4).in_use(3, 1);
    pool.drop(pool.layout.chunks[2].start).ssds(4);
    EXPECT_THAT(pool.plan().remedy, HasSubstr(mirror));
  }
}

TEST(Plan, RefusesWhatIsNotKnownToBeSafe) {
  const std::vector<std::pair<Conditions, std::string>> cases{{{.degradation = {.missing = {2}}}, "degraded"},
                                                              {{.degradation = {.stalled = {2}}}, "degraded"},
                                                              {{.degradation = {.failing = {2}}}, "degraded"},
                                                              {{.database_error = "x"}, "database"},
                                                              {{.read_only = true}, "read-only"},
                                                              {{.zoned = true}, "zoned"},
                                                              {{.mixed_block_groups = true}, "mixed"},
                                                              {{.seeded = true}, "seed"},
                                                              {{.old_kernel = true}, "old-kernel"},
                                                              {{.unknown_features = {"x"}}, "unknown-feature"},
                                                              {{.exclusive_operation = "resize"}, "busy"}};
  for (const auto& [conditions, code] : cases) {
    const Plan plan = common_pool().plan({}, conditions);
    EXPECT_EQ(plan.state, PlacementState::blocked);
    EXPECT_EQ(name(plan.blockers.at(0).code), code);
    EXPECT_TRUE(plan.steps.empty());
  }
}

// What the chunk map alone says of a device, with no help from the planner's allocator.
struct Usage {
  Bytes allocated = 0;
  Bytes end = 0;
};

Usage usage_of(const Layout& layout, DevId id) {
  Usage usage;
  for (const Chunk& chunk : layout.chunks) {
    for (const Stripe& stripe : chunk.stripes) {
      if (stripe.devid == id)
        usage = {usage.allocated + chunk.stripe_length(), std::max(usage.end, stripe.offset + chunk.stripe_length())};
    }
  }
  return usage;
}

// The number of 1 GiB chunks that fit, each on the roomiest devices.
size_t mirrored_chunks_in(std::vector<Bytes> unallocated, size_t copies) {
  for (size_t count = 0;; ++count) {
    std::ranges::sort(unallocated, std::greater{});
    if (unallocated[copies - 1] < GiB) return count;
    for (size_t copy = 0; copy < copies; ++copy) unallocated[copy] -= GiB;
  }
}

TEST(Plan, KeepsItsRulesOnRandomPools) {
  size_t fenced_plans = 0;
  EXPECT_TRUE(rc::check([&] {
    const auto within = [](size_t low, size_t high) { return *rc::gen::resize(100, rc::gen::inRange(low, high + 1)); };
    const Profile metadata = *rc::gen::element(Profile::raid1, Profile::raid1c3);
    const size_t copies = geometry(metadata).copies;
    TestPool pool(static_cast<Profile>(within(0, 8)), metadata);
    const size_t hdds = within(4, 6);
    for (size_t count = 0; count < hdds; ++count) pool.hdds(1, within(400, 900) * GiB);
    pool.in_use(within(1, 8), real(within(8, 9)) / 10).grow(Kind::data, within(0, 60));
    const size_t ssds = within(1, 3);
    for (size_t count = 0; count < ssds; ++count) pool.ssds(1, within(40, 300) * GiB);
    const Plan plan = pool.plan();
    RC_ASSERT(plan.strays > 0U);
    RC_ASSERT(plan.strays_left == 0U);
    const StepCommon& step = common(plan.steps.at(0));
    if (const auto* move = std::get_if<MoveChunk>(&plan.steps.front()); move != nullptr && move->fits_existing_chunks)
      return;
    ++fenced_plans;

    std::vector<Bytes> unallocated;
    for (const Device& device : pool.layout.devices)
      unallocated.push_back(device.size - usage_of(pool.layout, device.id).allocated);
    // Each state on the way up is checked, and the way down passes through states no tighter than the last.
    for (const Fence& fence : step.fences) {
      RC_ASSERT(fence.from == pool.layout.device(fence.devid).size);
      RC_ASSERT(fence.to >= usage_of(pool.layout, fence.devid).end);
      unallocated[fence.devid - 1] -= fence.from - fence.to;
      RC_ASSERT(mirrored_chunks_in(unallocated, copies) >= unallocated.size());
    }
    // These pools have no holes, so the kernel takes the devices with the most unallocated space.
    std::vector<size_t> roomiest(unallocated.size());
    std::iota(roomiest.begin(), roomiest.end(), 0);
    std::ranges::sort(roomiest, std::greater{}, [&](size_t index) { return unallocated[index]; });
    roomiest.resize(copies);
    RC_ASSERT(static_cast<size_t>(std::ranges::count_if(roomiest, [&](size_t index) { return index >= hdds; })) ==
              std::min(ssds, copies));
    for (const Step& later : plan.steps)
      RC_ASSERT(!lowers_free_space(later) || common(later).lowest_free >= tunables::kMinFree);
  }));
  EXPECT_GT(fenced_plans, 50U);
}

TEST(Goal, DecidesWhichChunksAreStrays) {
  TestPool pool(Profile::raid1, Profile::raid1);
  pool.ssds(2).grow(Kind::system, 1, 0.01).grow(Kind::metadata, 1, 0.1).hdds(2).grow(Kind::data, 10);
  EXPECT_TRUE(strays(pool.layout).empty());
  const Bytes chosen = pool.layout.chunks.back().start;
  pool.layout.chunks.back().target = Tier::ssd;
  for (Device& device : pool.layout.devices) device.keeps_data = true;
  ASSERT_EQ(strays(pool.layout).size(), 1U);
  const Plan plan = pool.plan();
  EXPECT_EQ(as_move(plan.steps.at(0)).chunk.start, chosen);
  EXPECT_THAT(as_move(plan.steps.at(0)).destination, ElementsAre(1, 2));
}

TEST(Fence, GivesBackTheSizeThatTheOwnerMeant) {
  const Bytes fenced = GiB + 33 * MiB;
  EXPECT_EQ(size_after_fence(64 * GiB, fenced, fenced, TiB), 64 * GiB);
  EXPECT_EQ(size_after_fence(64 * GiB, fenced, fenced, 40 * GiB), 40 * GiB);
  EXPECT_EQ(size_after_fence(64 * GiB, fenced, fenced + 100 * GiB, TiB), 164 * GiB);
  EXPECT_EQ(size_after_fence(64 * GiB, fenced, fenced + 100 * GiB, 128 * GiB), 128 * GiB);
  EXPECT_EQ(size_after_fence(64 * GiB, fenced, 50 * GiB, TiB), std::nullopt);
  EXPECT_EQ(size_after_fence(64 * GiB, fenced, TiB, TiB), std::nullopt);
}

TEST(Room, CountsWhatMirrorsCanPair) {
  EXPECT_EQ(true_room(geometry(Profile::raid1), {100, 10, 10}), 20U);
  EXPECT_EQ(true_room(geometry(Profile::raid1), {10, 10, 10}), 15U);
  EXPECT_EQ(true_room(geometry(Profile::raid1c3), {100, 100}), 0U);
  EXPECT_EQ(visible_room(geometry(Profile::raid1), {10, 10, 10}), 10U);
}

TEST(SpaceWatch, RaisesTheAlarmBeforeAFastWriterReachesTheFloor) {
  SpaceWatch watch(10 * GiB, GiB, 0);
  EXPECT_FALSE(watch.alarm({0, 15 * GiB, 9 * GiB, 0}));
  EXPECT_FALSE(watch.alarm({1, 15 * GiB, 9 * GiB, 10 * MiB}));
  EXPECT_THAT(watch.alarm({2, 13 * GiB, 9 * GiB, 2 * GiB}).value_or(""), HasSubstr("falling"));
  EXPECT_THAT(watch.alarm({9, 99 * GiB, MiB, 0}).value_or(""), HasSubstr("metadata"));
}

}  // namespace
}  // namespace tierd
