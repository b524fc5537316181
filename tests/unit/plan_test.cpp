#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "policies/goal.hpp"
#include "policies/room.hpp"
#include "policies/space_watch.hpp"
#include "pools.hpp"

namespace tierd {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Plan, FencesTheHddsForEachStray) {
  const Plan plan = common_pool().plan();
  ASSERT_EQ(plan.steps.size(), 2U);
  for (const Step& step : plan.steps) {
    EXPECT_THAT(step.destination, ElementsAre(3, 4));
    EXPECT_EQ(step.fences.size(), 2U);
  }
  EXPECT_EQ(plan.misplaced_metadata, GiB + 32 * MiB);
}

TEST(Plan, NeedsNoFenceWhereTheSsdsAreRoomiest) {
  const Plan plan = TestPool(Profile::raid1, Profile::raid1).hdds(2, 100 * GiB).in_use().ssds(2, TiB).plan();
  ASSERT_FALSE(plan.steps.empty());
  EXPECT_TRUE(std::ranges::none_of(plan.steps, &Step::uses_lever));
}

TEST(Plan, BeginsALongMigrationWithAReserve) {
  const Plan plan = part_filled_pool(0.75).plan();
  EXPECT_EQ(plan.steps.at(0).action, Action::reserve);
  EXPECT_GT(real(plan.steps.at(0).lowest_free), 0.85 * real(plan.free_now));
  EXPECT_EQ(plan.strays_left, 0U);
}

TEST(Plan, UsesNoLeverWhileTheOtherChunksHoldWhatMoves) {
  const Plan plan = part_filled_pool(0.1).plan();
  EXPECT_EQ(std::ranges::find_if(plan.steps, &Step::uses_lever) - plan.steps.begin(), 17);
  // What was gathered into the oldest chunk moves again with it.
  const Step& last_metadata = plan.steps.at(plan.steps.size() - 2);
  EXPECT_EQ(last_metadata.chunk.used, GiB);
  EXPECT_THAT(last_metadata.destination, ElementsAre(3, 4));
  EXPECT_EQ(plan.strays_left, 0U);
}

TEST(Plan, KeepsAboveSnappersLimitOrSaysThatItCannot) {
  const Plan roomy = common_pool().plan({.min_free = TiB, .min_free_is_snappers = true});
  EXPECT_EQ(roomy.strays_left, 0U);
  for (const Step& step : roomy.steps) EXPECT_GE(step.lowest_free, TiB);
  const Plan tight = common_pool().plan({.min_free = 4 * TiB, .min_free_is_snappers = true});
  EXPECT_EQ(tight.state, PlacementState::blocked);
  EXPECT_THAT(tight.remedy, HasSubstr("FREE_LIMIT"));
}

TEST(Plan, NeverPutsBothCopiesOnPartitionsOfOneDisk) {
  TestPool pool = common_pool();
  pool.layout.devices[3].disks = pool.layout.devices[2].disks;
  const Plan plan = pool.plan();
  ASSERT_FALSE(plan.steps.empty());
  for (const Step& step : plan.steps) EXPECT_NE(step.destination, (std::vector<DevId>{3, 4}));
}

TEST(Plan, SuggestsAMirrorAsSafeAsTheStripedMetadataThatItCannotSteer) {
  for (const auto& [striped, mirror] : {std::pair(Profile::raid5, "=raid1`"), {Profile::raid6, "=raid1c3`"}}) {
    TestPool pool = TestPool(Profile::raid1, striped).hdds(4).in_use(3, 1);
    pool.drop(pool.layout.chunks[2].start).ssds(4);
    EXPECT_THAT(pool.plan().remedy, HasSubstr(mirror));
  }
}

TEST(Plan, RefusesWhatIsNotKnownToBeSafe) {
  const std::vector<std::pair<Conditions, std::string>> cases{{{.missing = {2}}, "degraded"},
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
    EXPECT_EQ(plan.blockers.at(0).code, code);
    EXPECT_TRUE(plan.steps.empty());
  }
}

TEST(Plan, KeepsItsRulesOnRandomPools) {
  EXPECT_TRUE(rc::check([] {
    const auto within = [](size_t low, size_t high) { return *rc::gen::resize(100, rc::gen::inRange(low, high + 1)); };
    TestPool pool(static_cast<Profile>(within(0, 8)),
                  *rc::gen::element(Profile::raid1, Profile::raid1c3, Profile::raid10));
    for (size_t count = within(4, 6); count > 0; --count) pool.hdds(1, within(30, 400) * GiB);
    pool.in_use(within(1, 8), real(within(1, 9)) / 10).grow(Kind::data, within(0, 60));
    for (size_t count = within(1, 3); count > 0; --count) pool.ssds(1, within(2, 300) * GiB);
    const Plan plan = pool.plan();
    RC_ASSERT(plan.steps.empty() == (plan.state != PlacementState::pending));
    if (plan.steps.empty()) return;
    for (const Fence& fence : plan.steps.front().fences) {
      RC_ASSERT(fence.to >= Allocator(pool.layout).last_extent_end(fence.devid));
      RC_ASSERT(fence.from == pool.layout.device(fence.devid).size);
    }
    for (const Step& step : plan.steps) RC_ASSERT(!step.uses_lever() || step.lowest_free >= tunables::kMinFree);
  }));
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
