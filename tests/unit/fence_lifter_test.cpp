#include "levers/fence_lifter.hpp"

#include <gmock/gmock.h>

#include "fake_biased_pool.hpp"

namespace tierd {
namespace {

using testing::Contains;
using testing::ElementsAre;

struct LifterTest : testing::Test, FakeBiasedPool {
  Listener listener;
  const UndoRecord record{"f", {{{1, kFull, kFenced}, "uuid"}, {{2, kFull, kFenced}, "uuid"}}, 77};

  std::vector<std::string> lift() {
    std::vector<std::string> reasons;
    for (const Event& event : lift_fences(*this, clock, record, listener, kMinute)) reasons.push_back(event.reason);
    return reasons;
  }
};

TEST_F(LifterTest, CancelsItsOwnBalanceAndGivesTheSizesBackOnce) {
  operation = "balance paused";
  balanced = 77;
  EXPECT_THAT(lift(), ElementsAre("balance-cancelled", "fence-lifted", "fence-lifted"));
  EXPECT_EQ(disks.at(1).size, kFull);
  EXPECT_EQ(disks.at(2).size, kFull);
  balanced.reset();
  EXPECT_THAT(lift(), ElementsAre());
}

TEST_F(LifterTest, WaitsForSomeoneElsesBalanceWhileThereIsRoom) {
  operation = "balance";
  balanced = 78;
  operation_ends = clock.now + 30;
  EXPECT_THAT(lift(), ElementsAre("fence-lifted", "fence-lifted"));
  EXPECT_GE(clock.now, operation_ends);
  EXPECT_EQ(listener.reasons.size(), 2U) << "the alarm, and its end";
}

TEST_F(LifterTest, CancelsABalanceOrARemovalWhenRoomRunsOut) {
  free = MiB;
  for (const char* other : {"balance", "device remove"}) {
    operation = other;
    disks.at(1).size = kFenced;
    EXPECT_THAT(lift(), Contains("other-cancelled").Times(1)) << other;
    EXPECT_EQ(disks.at(1).size, kFull);
  }
}

TEST_F(LifterTest, WaitsForARemovalThatHasMovedItsLastChunk) {
  free = MiB;
  operation = "device remove";
  operation_ends = clock.now + 2;
  chunks_left = false;
  EXPECT_THAT(lift(), ElementsAre("fence-lifted", "fence-lifted"));
}

TEST_F(LifterTest, NeverCancelsAReplace) {
  free = MiB;
  operation = "device replace";
  EXPECT_THROW(lift(), UndoBlocked);
  EXPECT_EQ(operation, "device replace");
  EXPECT_FALSE(lifted);
}

TEST_F(LifterTest, RestsAndGivesUpWhereNoOperationExplainsARefusal) {
  disks.at(1).size = 0;
  const Seconds began = clock.now;
  EXPECT_THROW(lift(), UndoBlocked);
  EXPECT_NEAR(clock.now - began, kMinute, 1);
  EXPECT_EQ(disks.at(2).size, kFull);
}

TEST_F(LifterTest, AMissingDeviceKeepsNoOtherShrunk) {
  disks.at(1).missing = true;
  EXPECT_THROW(lift(), UndoBlocked);
  EXPECT_EQ(disks.at(2).size, kFull);
  EXPECT_FALSE(lifted);
}

TEST_F(LifterTest, ASmallerReplacementGetsAllItHas) {
  disks.at(1).capacity = TiB;
  EXPECT_THAT(lift(), ElementsAre("size-adjusted", "fence-lifted"));
  EXPECT_EQ(disks.at(1).size, TiB);
}

TEST_F(LifterTest, LeavesAloneAnotherDeviceThatHasTheDevid) {
  disk_uuid = "other";
  EXPECT_THAT(lift(), ElementsAre());
  EXPECT_EQ(disks.at(1).size, kFenced);
}

}  // namespace
}  // namespace tierd
