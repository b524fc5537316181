#include "placement/controller.hpp"

#include <gmock/gmock.h>

#include "fake_kernel.hpp"

namespace tierd {
namespace {

using State = PlacementController::State;

struct ControllerTest : testing::Test {
  FakeClock clock;
  FakeStore store;
  Listener listener;
  FakeKernel kernel{common_pool(), store};
  PlacementSnapshot snapshot;
  std::optional<PlacementController> started;
  bool dry_run = false;

  PlacementController& controller() {
    if (started) return *started;
    return started.emplace(
        kernel.pool, dry_run,
        PlacementController::Surroundings{kernel.access, store, clock, listener, snapshot, [] { return false; }});
  }
  State after(Seconds delay) {
    clock.now += delay;
    controller().run_once(false);
    return controller().state();
  }
  PoolStatus status() const { return snapshot.status(clock.now).value_or(PoolStatus{}); }
};

TEST_F(ControllerTest, WaitsOutTheStartDelayThenMovesAndIdles) {
  kernel.pool.config.mover.start_delay = 2 * kHour;
  kernel.during_step = [&] { EXPECT_TRUE(controller().holds_up_shutdown()); };
  EXPECT_EQ(controller().state(), State::starting);
  EXPECT_EQ(after(0), State::waiting);
  EXPECT_EQ(status().placement.waiting_for, WaitCode::start_delay);
  EXPECT_EQ(kernel.steps, 0U);
  EXPECT_EQ(after(2 * kHour), State::idle);
  EXPECT_EQ(kernel.steps, 2U);
  EXPECT_EQ(status().placement.state, PlacementState::converged);
  EXPECT_FALSE(controller().holds_up_shutdown());
}

TEST_F(ControllerTest, SurveysAnIdlePoolOnlyWhenItChanges) {
  ASSERT_EQ(after(0), State::idle);
  const size_t surveys = kernel.surveys;
  EXPECT_EQ(after(kDay), State::idle);
  EXPECT_EQ(kernel.surveys, surveys);
  kernel.disks.grow(Kind::metadata, 1);
  EXPECT_EQ(after(1), State::idle);
  EXPECT_EQ(kernel.steps, 3U);
}

TEST_F(ControllerTest, ADryRunNeitherMovesNorUndoesNorStores) {
  dry_run = kernel.leftover = true;
  EXPECT_EQ(after(kHour), State::waiting);
  EXPECT_EQ(status().placement.waiting_for, WaitCode::dry_run);
  EXPECT_EQ(kernel.steps, 0U);
  EXPECT_TRUE(kernel.leftover);
  EXPECT_TRUE(store.rows.empty());
}

TEST_F(ControllerTest, UndoesACrashButMovesNothingOnAnObservedPool) {
  kernel.pool.managed = false;
  kernel.leftover = true;
  EXPECT_EQ(after(kHour), State::idle);
  EXPECT_FALSE(kernel.leftover);
  EXPECT_EQ(kernel.steps, 0U);
}

TEST_F(ControllerTest, YieldsToAnotherTierdUntilItLetsGo) {
  kernel.locked_by_another = {Lock::Purpose::acting};
  EXPECT_EQ(after(0), State::yielding);
  EXPECT_EQ(after(kHour), State::yielding);
  EXPECT_EQ(kernel.steps, 0U);
  kernel.locked_by_another.clear();
  EXPECT_EQ(after(1), State::idle);
  EXPECT_EQ(kernel.steps, 2U);
}

TEST_F(ControllerTest, MovesNothingUntilABlockedUndoIsDone) {
  kernel.leftover = kernel.undo_is_blocked = true;
  EXPECT_EQ(after(0), State::failed);
  EXPECT_TRUE(status().interrupted_move);
  EXPECT_EQ(kernel.steps, 0U);
  kernel.undo_is_blocked = false;
  EXPECT_EQ(after(5), State::idle);
  EXPECT_FALSE(status().interrupted_move);
}

TEST_F(ControllerTest, RetriesAMinuteAfterAFailure) {
  kernel.next_ends = {StepEnd::failed};
  EXPECT_EQ(after(0), State::failed);
  EXPECT_EQ(status().placement.reason, "the guard failed");
  EXPECT_EQ(after(30), State::failed);
  EXPECT_EQ(after(31), State::idle);
}

TEST_F(ControllerTest, ParksTheReserveForARestAndReleasesItOnRetiring) {
  kernel.disks = part_filled_pool(0.75);
  kernel.floor.free = TiB;
  kernel.during_step = [&] { kernel.battery = true; };
  EXPECT_EQ(after(0), State::waiting);
  EXPECT_TRUE(kernel.reserve_parked);
  controller().retire();
  EXPECT_FALSE(kernel.reserve_parked);
}

TEST_F(ControllerTest, StartsNoStepWhileTheMachineGoesDown) {
  kernel.during_step = [&] { controller().set_going_down(true); };
  EXPECT_EQ(after(0), State::waiting);
  EXPECT_EQ(after(kHour), State::waiting);
  EXPECT_EQ(kernel.steps, 1U);
}

}  // namespace
}  // namespace tierd
