#include "policies/pacing/schedule.hpp"

#include <gtest/gtest.h>

#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "config/window.hpp"
#include "host/battery.hpp"

namespace tierd {
namespace {

constexpr Seconds kNow = kDay;

std::string wait_code(const MoverSettings& settings, Circumstances circumstances) {
  circumstances.now = circumstances.last_hdd_activity = kNow;
  const auto wait = reason_to_wait(settings, circumstances);
  return wait ? name(wait->code) : "go";
}

TEST(Schedule, AnIdlePoolMovesAtFullSpeedUnlessADutyCycleIsSet) {
  const Circumstances just_moved{.last_step_end = kNow, .last_step_length = 60, .latency_during_step = 0.1};
  EXPECT_EQ(wait_code({}, just_moved), "go");
  EXPECT_EQ(wait_code({.duty_cycle = 0.5}, just_moved), "duty-cycle");
}

TEST(Schedule, ReadersWhoWereSlowedGetARestButNotForEver) {
  Circumstances busy{
      .last_step_end = kNow - kMinute, .last_step_length = 60, .latency_during_step = 0.1, .latency_now = 0.01};
  EXPECT_EQ(wait_code({}, busy), "foreground");
  EXPECT_EQ(wait_code({.max_defer = 30}, busy), "go");
  busy.latency_during_step = 0.011;
  EXPECT_EQ(wait_code({}, busy), "go");
}

TEST(Schedule, AResumeABatteryAndACleanupHoldMovesBack) {
  EXPECT_EQ(wait_code({}, {.last_change = kNow - kMinute}), "start-delay");
  EXPECT_EQ(wait_code({}, {.on_battery = true}), "battery");
  EXPECT_EQ(wait_code({.on_battery = true}, {.on_battery = true}), "go");
  EXPECT_EQ(wait_code({}, {.cleanup_since = kNow - kMinute}), "cleanup");
  EXPECT_EQ(wait_code({}, {.cleanup_since = kNow - kHour}), "go");
}

TEST(Schedule, AWindowMayCrossMidnight) {
  const MoverSettings weekends{.windows = {parse_window("Sat - Sun 22:00 - 6:00")}};
  EXPECT_EQ(wait_code(weekends, {.into_week = 5 * kHour}), "go");
  EXPECT_EQ(wait_code(weekends, {.into_week = 23 * kHour}), "window");
  EXPECT_EQ(wait_code(weekends, {.into_week = 5 * kDay + 5 * kHour}), "window");
  for (const char* bad : {"", "22-06", "25:00-01:00", "someday", "mon 01:00"})
    EXPECT_THROW(parse_window(bad), UsageError) << bad;
}

TEST(Battery, AMousesDoesNotCount) {
  const std::string supplies = testing::TempDir() + "tierd-power-" + std::to_string(getpid()) + "/";
  make_directories(supplies + "cell");
  replace_file(supplies + "cell/status", "Discharging\n");
  EXPECT_TRUE(on_battery(supplies));
  replace_file(supplies + "cell/scope", "Device\n");
  EXPECT_FALSE(on_battery(supplies));
  std::filesystem::remove_all(supplies);
}

}  // namespace
}  // namespace tierd
