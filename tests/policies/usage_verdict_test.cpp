#include "policies/model/usage_verdict.hpp"

#include <gtest/gtest.h>

namespace tierd {
namespace {

TEST(UsageVerdict, ADifferenceCountsOnlyOnceItHasOutlastedSeveralCommits) {
  EXPECT_EQ(judge_usage({{8, 8}}, true), UsageVerdict::sound);
  EXPECT_EQ(judge_usage({{0, 8}, {0, 8}}, true), UsageVerdict::look_again);
  EXPECT_EQ(judge_usage({{0, 4}, {0, 8}, {0, 8}, {0, 8}, {0, 8}}, true), UsageVerdict::stale);
}

TEST(UsageVerdict, ABusyWriterIsNoCauseForAlarm) {
  EXPECT_EQ(judge_usage({{4, 8}, {8, 12}}, true), UsageVerdict::sound);
  EXPECT_EQ(judge_usage({{4, 8}, {4, 12}, {4, 8}, {4, 2}, {4, 8}}, true), UsageVerdict::unsettled);
}

TEST(UsageVerdict, AfterAMountTheErrorIsCarriedAlong) {
  EXPECT_EQ(judge_usage({{0, 8}, {4, 12}, {6, 14}, {6, 14}, {9, 17}}, false), UsageVerdict::stale);
}

}  // namespace
}  // namespace tierd
