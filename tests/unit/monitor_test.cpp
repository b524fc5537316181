#include "service/monitor.hpp"

#include <gtest/gtest.h>

#include "kernel/processor.hpp"

namespace tierd {
namespace {

std::optional<Seconds> baseline_of(const std::string& device_uuid, const std::string& hardware,
                                   bool glance_first = false) {
  Survey survey;
  survey.facts = {{"baseline/old-uuid/old-disk", "100 1 0.005 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0"}};
  Member& member = survey.members.emplace_back();
  member.id = 3;
  member.uuid = device_uuid;
  member.block = BlockDevice{.name = "absent", .hardware_id = hardware};
  Monitor monitor;
  if (glance_first) {
    Survey glance = survey;
    glance.facts.clear();
    glance.is_glance = true;
    monitor.follow(glance);
  }
  monitor.follow(survey);
  return monitor.health().at(3).baseline().most_at(1);
}

TEST(Monitor, GivesAStoredBaselineToItsOwnDiskAndToNoOtherWithThatDevid) {
  EXPECT_EQ(baseline_of("old-uuid", "old-disk"), 0.005);
  EXPECT_EQ(baseline_of("new-uuid", "old-disk"), std::nullopt);
  EXPECT_EQ(baseline_of("old-uuid", "new-disk"), std::nullopt);
}

TEST(Monitor, RecallsAStoredBaselineAfterAGlance) { EXPECT_EQ(baseline_of("old-uuid", "old-disk", true), 0.005); }

TEST(Processor, CountsSystemAndInterruptTimeAsTheKernels) {
  const ProcessorTime before = parse_processor_time("cpu  10 0 10 10 10 0 0 5 0 0\ncpu0 1 1 1 1 1 1 1\n");
  EXPECT_DOUBLE_EQ(parse_processor_time("cpu  20 0 70 15 15 12 8 90 0 0\n").kernel_share_since(before), 0.8);
  EXPECT_EQ(parse_processor_time("").kernel_share_since(before), 0);
}

}  // namespace
}  // namespace tierd
