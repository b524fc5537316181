#include "placement/converger.hpp"

#include <gmock/gmock.h>

#include "fake_kernel.hpp"

namespace tierd {
namespace {

using testing::ElementsAre;

struct ConvergerTest : testing::Test {
  FakeClock clock;
  FakeStore store;
  Listener listener;
  FakeKernel kernel{common_pool(), store};
  Converger converger{kernel.access, store, clock};

  Convergence run() { return converger.run(kernel.pool, Lock(), listener); }
  void need_a_reserve() {
    kernel.disks = part_filled_pool(0.75);
    kernel.floor.free = TiB;
  }
};

TEST_F(ConvergerTest, MovesEachStrayOnce) {
  const Convergence result = run();
  EXPECT_EQ(result.plan.state, PlacementState::converged);
  EXPECT_EQ(result.moves, 2U);
  EXPECT_THAT(listener.reasons, ElementsAre("slow-metadata", "slow-metadata"));
  EXPECT_EQ(run().steps_taken, 0U);
}

TEST_F(ConvergerTest, StopsAfterTwoSurprisesAndTriesAgainLater) {
  kernel.ignores_fences = true;
  EXPECT_EQ(run().plan.state, PlacementState::blocked);
  EXPECT_THAT(listener.reasons, ElementsAre("surprise", "surprise"));
  kernel.ignores_fences = false;
  EXPECT_EQ(run().steps_taken, 0U);
  clock.now = converger.next_retry().value_or(0) + 1;
  EXPECT_EQ(run().plan.state, PlacementState::converged);
}

TEST_F(ConvergerTest, PlansAgainWhenThePoolHadChanged) {
  kernel.next_ends = {StepEnd::outdated};
  EXPECT_EQ(run().plan.state, PlacementState::converged);
  EXPECT_EQ(listener.reasons.front(), "outdated");
}

TEST_F(ConvergerTest, TakesNoFurtherStepOnceStopped) {
  kernel.during_step = [&] { listener.stop = true; };
  EXPECT_EQ(run().plan.state, PlacementState::pending);
  EXPECT_EQ(kernel.steps, 1U);
}

TEST_F(ConvergerTest, GoesOnWhenADeviceThatAChunkLeftIsRemovedAtOnce) {
  kernel.disks =
      TestPool(Profile::raid1, Profile::raid1).hdds(2).in_use().hdds(1, 8 * TiB).grow(Kind::metadata, 1).ssds(2);
  kernel.during_step = [&] { std::erase_if(kernel.disks.layout.devices, [](const Device& d) { return d.id == 3; }); };
  kernel.next_ends = {StepEnd::finished, StepEnd::stopped};
  EXPECT_EQ(run().moves, 1U);
  EXPECT_THAT(listener.reasons, ElementsAre("slow-metadata"));
}

TEST_F(ConvergerTest, ReleasesTheReserveAtTheEnd) {
  need_a_reserve();
  EXPECT_EQ(run().plan.state, PlacementState::converged);
  EXPECT_EQ(listener.reasons.front(), "long-migration");
  EXPECT_FALSE(kernel.reserve_held || kernel.reserve_parked);
}

TEST_F(ConvergerTest, ReleasesTheReserveWhenAStepFails) {
  need_a_reserve();
  kernel.next_ends = {StepEnd::finished, StepEnd::failed};
  EXPECT_THROW(run(), Error);
  EXPECT_THAT(listener.reasons, ElementsAre("long-migration"));
  EXPECT_FALSE(kernel.reserve_held || kernel.reserve_parked);
}

}  // namespace
}  // namespace tierd
