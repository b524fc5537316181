#include "policies/claims/claims.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "policies/claims/goal.hpp"
#include "policies/model/extent_sample.hpp"
#include "policies/pacing/track_record.hpp"
#include "tests/policies/pools.hpp"

namespace tierd {
namespace {

constexpr DataSettings kSmallOn{.small = true};

size_t owned_by(const TestPool& pool, Claim claim) {
  return static_cast<size_t>(std::ranges::count(pool.layout.chunks, claim, &Chunk::owner));
}

Claims settle(Layout& layout, const std::optional<DataSettings>& data, std::optional<Bytes> room, bool was_evicting) {
  std::vector<Demand> demands{{Claim::metadata, ForRoom{room}}};
  if (data && data->small) demands.push_back({Claim::small, ForSmallChunks{}});
  return settle_claims(layout, demands, {data ? std::optional(data->budget) : std::nullopt, {}, was_evicting});
}

void grow_small(TestPool& pool, size_t count, double fullness = 1) {
  const size_t first = pool.layout.chunks.size();
  pool.grow(Kind::data, count, fullness);
  for (size_t index = first; index < pool.layout.chunks.size(); ++index)
    pool.layout.chunks[index].contents.small = pool.layout.chunks[index].used;
}

TestPool data_on_ssds(size_t chunks) {
  return TestPool(Profile::raid1, Profile::raid1).ssds(2).in_use().grow(Kind::data, chunks - 10).hdds(2);
}

TEST(Claims, DataLeavesOnlyOnceItReachesTheRoomAndThenClearsAMargin) {
  TestPool below = data_on_ssds(106);
  EXPECT_FALSE(settle(below.layout, {}, 20 * GiB, false).evicting);
  EXPECT_TRUE(strays(below.layout).empty());
  EXPECT_TRUE(settle(below.layout, {}, 20 * GiB, true).evicting);
  EXPECT_EQ(strays(below.layout).size(), 5U);
  TestPool above = data_on_ssds(107);
  EXPECT_TRUE(settle(above.layout, {}, 20 * GiB, false).evicting);
  EXPECT_EQ(strays(above.layout).size(), 6U);
}

TEST(Claims, ARoleByHandKeepsDataOffUnlessTheEntryHasData) {
  TestPool pool = data_on_ssds(20);
  for (Device& device : pool.layout.devices) device.role_by_hand = true;
  settle(pool.layout, {}, {}, false);
  EXPECT_EQ(strays(pool.layout).size(), 20U);
  settle(pool.layout, DataSettings{}, {}, false);
  EXPECT_TRUE(strays(pool.layout).empty());
  settle(pool.layout, DataSettings{.budget = {.share = 0.1}}, {}, false);
  EXPECT_EQ(owned_by(pool, Claim::chance), 12U);
}

TEST(Claims, DataStripedOverBothKindsOfDiskLeaves) {
  TestPool pool = TestPool(Profile::raid10, Profile::raid1).ssds(2).hdds(2).in_use();
  settle(pool.layout, DataSettings{}, {}, false);
  EXPECT_EQ(owned_by(pool, Claim::none), 10U);
}

TEST(Claims, SmallDataPushesOutWhatIsThereByChanceAndThatLeavesFirst) {
  TestPool pool = data_on_ssds(10);
  grow_small(pool, 4);
  const Claims claims = settle(pool.layout, DataSettings{{.bytes = 10 * GiB}, true}, {}, false);
  EXPECT_EQ(owned_by(pool, Claim::small), 4U);
  EXPECT_EQ(owned_by(pool, Claim::chance), 5U) << "one more leaves for the room for new small files";
  EXPECT_EQ(claims.small_left, 0U);
  EXPECT_EQ(common(pool.plan().steps.front()).motive, Motive::data_on_fast_device);
}

TEST(Claims, PartitionsOfOneSsdDoNotHoldBothCopiesOfSmallData) {
  TestPool pool = common_pool();
  grow_small(pool, 2);
  pool.layout.devices[3].disks = pool.layout.devices[2].disks;
  EXPECT_EQ(settle(pool.layout, kSmallOn, {}, false).small_limit, ClaimLimit::too_few_ssds);
  EXPECT_EQ(owned_by(pool, Claim::small), 0U);
}

TEST(Claims, AfterAWriterSpoiledAMoveOfSmallDataTheNextIsFencedFromItsStart) {
  TestPool pool = common_pool();
  grow_small(pool, 1, 0.25);
  pool.layout.chunks.back().contents.room = GiB / 2;
  settle(pool.layout, kSmallOn, {}, false);
  TrackRecord record;
  const auto next_small_move = [&] {
    PlanOptions options;
    record.inform(options, 0);
    return as_move(pool.plan(options).steps.back());
  };
  const MoveChunk first = next_small_move();
  ASSERT_EQ(first.chunk.owner, Claim::small);
  EXPECT_GT(first.plugging.unfenced, 0U);
  record.judge(first, {StepEnd::outdated}, pool.layout, &pool.layout, 0);
  EXPECT_EQ(next_small_move().plugging.unfenced, 0U);
  record.judge(first, {}, pool.layout, nullptr, 0);
  EXPECT_EQ(next_small_move().plugging.unfenced, first.plugging.unfenced);
}

TEST(Claims, RandomPoolsSettleWithinTheirLimitsAndNoSmallChunkMovesTwice) {
  std::mt19937 random(1);
  size_t promoted = 0;
  for (int round = 0; round < 60; ++round) {
    TestPool pool = TestPool(round % 2 == 0 ? Profile::raid1 : Profile::single, Profile::raid1).hdds(2).in_use();
    grow_small(pool, 1 + random() % 40);
    for (size_t ssds = 2 + random() % 2; ssds > 0; --ssds) pool.ssds(1, (16 + random() % 24) * GiB);
    const DataSettings settings{{random() % 2 == 0 ? std::optional(Bytes{random() % 20} * GiB) : std::nullopt}, true};
    Claims claims;
    for (int steps = 0;; ++steps) {
      ASSERT_LT(steps, 100) << round;
      claims = settle(pool.layout, settings, {}, claims.evicting);
      const Plan plan = make_plan(pool.layout, {}, {.floor = {.free = 0}});
      if (plan.steps.empty()) break;
      const MoveChunk move = as_move(plan.steps.front());
      ASSERT_NE(move.chunk.owner, Claim::none) << round;
      pool.carry_out(move);
      pool.layout.chunks.back().contents.small = move.chunk.contents.small;
      promoted += move.chunk.contents.small / GiB;
    }
    EXPECT_TRUE(strays(pool.layout).empty()) << round;
    EXPECT_LE(claims.small_on_ssds, claims.budget.value_or(TiB));
    EXPECT_EQ(claims.small_on_ssds + claims.small_left, claims.small_data);
    for (const Device& device : pool.layout.devices)
      EXPECT_EQ(space_by_claim(pool.layout, device).metadata_reserved, device.metadata_reserved);
  }
  EXPECT_GT(promoted, 300U);
}

// `length_of` gives each next extent's length, and zero for a gap of 256 KiB.
Chunk sampled(Bytes filled, const std::function<Bytes(size_t)>& length_of) {
  std::vector<DataExtent> extents;
  Bytes used = 0;
  for (Bytes at = 0, index = 0; at + length_of(index) <= filled; ++index) {
    const Bytes length = length_of(index);
    if (length > 0) extents.push_back({at, length});
    used += length;
    at += length > 0 ? length : 256 * KiB;
  }
  Chunk chunk{.length = GiB};
  const auto window_at = [&](Bytes from) {
    const auto first = std::ranges::lower_bound(extents, from, {}, &DataExtent::start);
    const auto count = std::min<ptrdiff_t>(160, extents.end() - first);
    return ExtentWindow{{first, first + count}, count < 160};
  };
  sample_extents(chunk, true, window_at, [&] { return used; });
  EXPECT_EQ(chunk.used, used);
  return chunk;
}

TEST(ExtentSample, IsExactForChunksOfOneClassAndNearForMixedOnes) {
  EXPECT_EQ(sampled(GiB, [](size_t) { return 132 * KiB; }).contents.small, 0U);
  const Chunk fresh = sampled(100 * MiB, [](size_t) { return 16 * KiB; });
  EXPECT_EQ(fresh.contents.small, 100 * MiB);
  EXPECT_NEAR(real(fresh.contents.room), real(924 * MiB), real(30 * MiB));
  const Chunk aged = sampled(GiB - MiB, [](size_t index) { return index % 3 == 0 ? 0 : 128 * KiB; });
  EXPECT_EQ(aged.contents.small, aged.used);
  EXPECT_LT(aged.contents.room, GiB - aged.used);
  const Chunk mixed = sampled(GiB, [](size_t index) { return index % 17 == 0 ? 3 * MiB : 64 * KiB; });
  EXPECT_NEAR(real(mixed.contents.small) / real(mixed.used), 0.25, 0.03);
}

}  // namespace
}  // namespace tierd
