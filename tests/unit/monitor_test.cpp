#include "reads/monitor.hpp"

#include <gtest/gtest.h>

namespace tierd {
namespace {

std::optional<Seconds> baseline_of(const std::string& device_uuid, const std::string& hardware,
                                   bool devices_first = false) {
  Survey survey;
  survey.memory.baselines["old-uuid/old-disk"].points[0] = {100, 1, 0.005};
  Member& member = survey.members.emplace_back();
  member.id = 3;
  member.uuid = device_uuid;
  member.block = BlockDevice{.name = "absent", .hardware_id = hardware};
  Monitor monitor;
  if (devices_first) {
    Survey early = survey;
    early.memory = {};
    early.devices_only = true;
    monitor.follow(early);
  }
  monitor.follow(survey);
  return monitor.health().at(3).baseline().most_at(1);
}

TEST(Monitor, GivesAStoredBaselineToItsOwnDiskAndToNoOtherWithThatDevid) {
  EXPECT_EQ(baseline_of("old-uuid", "old-disk"), 0.005);
  EXPECT_EQ(baseline_of("new-uuid", "old-disk"), std::nullopt);
  EXPECT_EQ(baseline_of("old-uuid", "new-disk"), std::nullopt);
}

TEST(Monitor, RecallsAStoredBaselineAfterASurveyOfTheDevicesAlone) {
  EXPECT_EQ(baseline_of("old-uuid", "old-disk", true), 0.005);
}

}  // namespace
}  // namespace tierd
