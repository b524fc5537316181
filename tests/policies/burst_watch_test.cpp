#include "policies/pacing/burst_watch.hpp"

#include <gtest/gtest.h>

#include "policies/pacing/schedule.hpp"

namespace tierd {
namespace {

constexpr Bytes kRoom = GiB;

bool is_a_burst(Bytes per_second) {
  BurstWatch watch;
  for (Bytes second = 0; second <= 60; ++second) watch.observe({second * per_second}, kRoom, real(second));
  return watch.goes_on(60);
}

TEST(BurstWatch, TellsABurstFromATrickle) {
  EXPECT_TRUE(is_a_burst(5 * MiB));
  EXPECT_FALSE(is_a_burst(2 * MiB));
}

TEST(BurstWatch, LastsUntilTheDataIsCommittedAndAPauseHasPassed) {
  BurstWatch watch;
  watch.observe({GiB, 100 * MiB}, kRoom, 0);
  watch.observe({GiB, 100 * MiB}, kRoom, 29);
  watch.observe({GiB}, kRoom, 30);
  EXPECT_TRUE(watch.goes_on(30));
  watch.observe({GiB}, kRoom, 34);
  EXPECT_FALSE(watch.goes_on(34));
}

TEST(BurstWatch, IsNotHiddenByADeletion) {
  BurstWatch watch;
  watch.observe({10 * GiB}, kRoom, 0);
  watch.observe({GiB}, kRoom, 1);
  watch.observe({GiB + 100 * MiB}, kRoom, 2);
  EXPECT_TRUE(watch.goes_on(2));
}

TEST(BurstWatch, AStepOfTierdNeitherBeginsNorEndsOne) {
  BurstWatch watch;
  watch.observe({GiB}, kRoom, 0);
  watch.overlook_next_change();
  watch.observe({2 * GiB}, kRoom, 1);
  EXPECT_FALSE(watch.goes_on(1));
  watch.observe({3 * GiB}, kRoom, 2);
  watch.overlook_next_change();
  watch.observe({3 * GiB}, kRoom, 60);
  EXPECT_TRUE(watch.goes_on(60));
}

TEST(BurstWatch, OnlyMovesToTheHddsWaitForOneAndNotForEver) {
  Circumstances writing{.now = kHour, .last_hdd_activity = kHour, .motive = Motive::landed_data, .burst_since = kHour};
  EXPECT_EQ(reason_to_wait({}, writing).value().code, WaitCode::foreground);
  EXPECT_FALSE(reason_to_wait({.max_defer = 0}, writing));
  writing.motive = Motive::write_room;
  EXPECT_FALSE(reason_to_wait({}, writing));
}

}  // namespace
}  // namespace tierd
