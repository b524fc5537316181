#include "steps/guarded_step.hpp"

#include <gmock/gmock.h>

#include "fake_biased_pool.hpp"

namespace tierd {
namespace {

struct GuardedStepTest : testing::Test, FakeBiasedPool, GuardLink {
  GuardOrder order{.task = MoveChunk{},
                   .bias = {"f",
                            {{{1, kFull, kFenced}, "uuid"}, {{2, kFull, kFenced}, "uuid"}},
                            {},
                            {{1, "uuid", Role::prefer_data}}},
                   .min_free = 10 * GiB,
                   .fence_limit = kMinute};
  bool stop = false;
  bool suspended = false;
  bool queued = false;
  Degradation trouble;

  GuardedStepTest() {
    disks = {{1, {kFull, kFull}}, {2, {kFull, kFull}}};
    hints = {{1, Role::prefer_data}};
  }

  // Raises the bias, lets `meanwhile` happen, and checks once more.
  StepOutcome run(const std::function<void()>& meanwhile = [] {}) {
    GuardedStep step(order, *this, *this, clock);
    return step.run([&] {
      step.raise();
      EXPECT_EQ(std::tuple(disks.at(1).size, disks.at(2).size, hints.at(1)),
                std::tuple(kFenced, kFenced, Role::prefer_none));
      clock.now += 1;
      meanwhile();
      step.check();
      return StepOutcome{StepEnd::finished};
    });
  }
  bool is_as_before() const {
    return disks.at(1).size == kFull && disks.at(2).size == kFull && hints.at(1) == Role::prefer_data;
  }

  bool stopping() override { return stop; }
  void report(const Event& /*event*/) override {}
  bool wait_for_stop(Seconds timeout) override {
    clock.now += timeout;
    return stop;
  }
  bool parent_is_suspended() override { return suspended; }
  void fences_are_up() override {}
  Degradation degradation() override { return trouble; }
  bool has_queued_command() override { return queued; }
};

TEST_F(GuardedStepTest, HoweverItEndsTheBiasIsLifted) {
  const std::vector<std::pair<StepEnd, std::function<void()>>> endings{
      {StepEnd::finished, [] {}},
      {StepEnd::failed, [] { throw Error("no"); }},
      {StepEnd::outdated, [] { throw Busy(); }},
      {StepEnd::outdated, [this] { suspended = true; }},
      {StepEnd::stopped, [this] { stop = true; }},
      {StepEnd::degraded, [this] { trouble.stalled = {2}; }},
      {StepEnd::missed, [this] { clock.now += kMinute; }},
      {StepEnd::low_space, [this] { free = GiB; }}};
  for (const auto& [expected, cause] : endings) {
    stop = suspended = false;
    trouble = {};
    const StepOutcome outcome = run(cause);
    EXPECT_EQ(outcome.end, expected) << outcome.detail;
    EXPECT_GE(outcome.fenced_for, 1);
    EXPECT_TRUE(is_as_before()) << outcome.detail;
  }
}

TEST_F(GuardedStepTest, ADeviceThatHasChangedSinceThePlanIsNotShrunk) {
  grown_past_fence = {2};
  EXPECT_EQ(run([] { FAIL(); }).end, StepEnd::outdated);
  EXPECT_TRUE(is_as_before());
}

TEST_F(GuardedStepTest, AQueuedCommandGoesFirst) {
  queued = true;
  const StepOutcome outcome = run([] { FAIL(); });
  EXPECT_EQ(std::tuple(outcome.end, outcome.fenced_for), std::tuple(StepEnd::outdated, 0));
}

TEST_F(GuardedStepTest, AFenceThatCannotBeLiftedIsToldAndTheHintsStillGoBack) {
  const StepOutcome outcome = run([this] {
    operation = "device replace";
    stop = true;
  });
  EXPECT_EQ(outcome.end, StepEnd::undo_blocked);
  EXPECT_EQ(hints.at(1), Role::prefer_data);
}

TEST_F(GuardedStepTest, AHintThatSomeoneChangedMeanwhileStays) {
  run([this] { hints[1] = Role::data_only; });
  EXPECT_EQ(hints.at(1), Role::data_only);
}

}  // namespace
}  // namespace tierd
