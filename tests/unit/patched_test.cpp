#include "btrfs/patched.hpp"

#include <gmock/gmock.h>

#include "btrfs/disk_stats.hpp"
#include "policies/kernels/features.hpp"
#include "policies/kernels/forecast.hpp"
#include "policies/roles/roles.hpp"
#include "tests/policies/pools.hpp"

namespace tierd {
namespace {

using testing::HasSubstr;

TEST(ReadStats, EveryFormatIsReadByKey) {
  const ReadStats old =
      parse_read_stats("cumulative ios 9 wait 90 avg 10 checkpoint ios 2 wait 8 avg 4 age -3 count 0 ignored 7\n");
  EXPECT_EQ(old.at("avg"), 10);
  EXPECT_EQ(old.at("checkpoint_avg"), 4);
  EXPECT_EQ(old.at("age"), -3);
  EXPECT_EQ(parse_read_stats("ios 1 wait 2 avg 2 age 4 ignored 5").size(), 5U);
  const ReadStats recent = parse_read_stats(
      "ios 1 wait 2 avg 2 age 4 ignored 5 health avg 6 ago 7 score 8 vetoed 9 overflow 10 checks 11 unstable 12");
  EXPECT_EQ(recent.at("health_avg"), 6);
  EXPECT_EQ(recent.at("vetoed"), 9);
  EXPECT_EQ(recent.at("unstable"), 12);
}

TEST(BlockStat, HasElevenFieldsOrMore) {
  EXPECT_EQ(parse_block_stat("  5 0 40 7 1 0 8 2 3 9 9\n").value_or(DiskCounters{}).in_flight, 3U);
  EXPECT_EQ(parse_block_stat("5 0 40 7 1 0 8 2 3 9 9 10 0 99 20 100 200").value_or(DiskCounters{}).others.milliseconds,
            222U);
  EXPECT_FALSE(parse_block_stat("5 0 40"));
}

TEST(ReadPolicies, WithdrawnOnesAreNeverChosen) {
  const auto offered = parse_offered_policies("pid round-robin:262144 latency latency-rr:262144 [queue] devid:2\n");
  EXPECT_EQ(offered.current.text(), "queue");
  EXPECT_EQ(nearest_policy({"queue-adaptive"}, offered).text(), "queue");
  EXPECT_EQ(nearest_policy({"queue"}, parse_offered_policies("[pid]")).text(), "pid");
  EXPECT_TRUE(flaw_of({"latency"}));
}

const Classification kSpinning = classify({{"sda", Attachment::direct, true}});
const Classification kFlash = classify({{"sdb", Attachment::direct, false}});

TEST(Hints, ThoseAlreadySetAreRolesAndUnknownOnesAreLeft) {
  const auto choices = choose_roles(
      {{.detected = kSpinning, .hint = 3}, {.detected = kFlash, .hint = 0}, {.detected = kFlash, .hint = 7}});
  EXPECT_EQ(choices[0].role, Role::data_only);
  EXPECT_EQ(choices[1].role, Role::prefer_data);
  EXPECT_THAT(choices[2].warning, HasSubstr("leaves alone"));
}

TEST(Hints, OutliveAReplaceOnlyWithinAClass) {
  RoleFacts member{.device_uuid = "u", .hardware_id = "old", .detected = kFlash, .hint = 2};
  member.last_hint = choose_roles({member}).front().hint_memory;
  member.hint = 0;
  EXPECT_EQ(choose_roles({member}).front().role, Role::prefer_data) << "the owner cleared it";
  member.hardware_id = "new";
  EXPECT_EQ(choose_roles({member}).front().role, Role::metadata_only);
  member.detected = kSpinning;
  EXPECT_EQ(choose_roles({member}).front().role, Role::prefer_data);
  EXPECT_THAT(choose_roles({member}).front().warning, HasSubstr("does not get the hint"));
}

TestPool patched(TestPool pool) {
  for (Device& device : pool.layout.devices) device.hint = Role::prefer_data;
  return pool;
}

TEST(Hints, MakeLeversNeedless) {
  const Plan plan = patched(common_pool()).plan({.trust_hints = true});
  EXPECT_EQ(plan.hints.size(), 2U);
  EXPECT_EQ(plan.steps.size(), 2U);
  EXPECT_TRUE(std::ranges::none_of(plan.steps, lowers_free_space));
}

TEST(Hints, AreNotSetWhereTheyWouldHarm) {
  TestPool pool = patched(common_pool());
  pool.layout.devices[3].disks = pool.layout.devices[2].disks;
  EXPECT_EQ(pool.plan({.trust_hints = true}).hints.size(), 1U) << "two partitions of one SSD";
  for (const size_t index : {0, 1, 2}) pool.layout.devices[index].role = Role::data_only;
  EXPECT_EQ(pool.plan({.trust_hints = true}).state, PlacementState::impossible);
  EXPECT_TRUE(pool.plan({.trust_hints = true}).hints.empty());
}

TEST(Forecast, AConfigOptionAloneProvesNoHints) {
  KernelEvidence evidence{.options = {{"CONFIG_BTRFS_FS", "CONFIG_BTRFS_ALLOCATOR_HINTS"}}};
  EXPECT_EQ(forecast_features(evidence).at("hints").presence, Presence::unknown);
  evidence.strings.emplace();
  evidence.symbols.emplace().insert("btrfs_attr_devid_missing");
  EXPECT_EQ(forecast_features(evidence).at("hints").presence, Presence::absent);
}

TEST(Forecast, AnotherDriversRoundRobinPromisesNothing) {
  KernelEvidence evidence{.options = {{"CONFIG_BTRFS_FS", "CONFIG_BTRFS_EXPERIMENTAL"}},
                          .strings = {{"round-robin"}},
                          .symbols = {{"btrfs_devinfo_type_s"}},
                          .built_in = true};
  EXPECT_EQ(forecast_features(evidence).at("round-robin").presence, Presence::absent);
  evidence.options.reset();
  EXPECT_EQ(forecast_features(evidence).at("devid").presence, Presence::unknown);
  evidence.strings->insert("btrfs.read_policy");
  EXPECT_EQ(forecast_features(evidence).at("devid").presence, Presence::present);
}

}  // namespace
}  // namespace tierd
