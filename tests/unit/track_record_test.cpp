#include "policies/track_record.hpp"

#include <gmock/gmock.h>

#include "policies/announcer.hpp"
#include "policies/headway.hpp"
#include "pools.hpp"

namespace tierd {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Layout moved_unsteered(TestPool pool, const Step& step) {
  Layout after = pool.grow(Kind::metadata, 1).layout;
  std::erase_if(after.chunks, [&](const Chunk& chunk) { return chunk.start == step.chunk.start; });
  return after;
}

PlanOptions advice_of(const TrackRecord& record, Seconds now) {
  PlanOptions options;
  record.inform(options, now);
  return options;
}

TEST(TrackRecord, StopsAfterTwoSurprisesInARow) {
  const TestPool before = common_pool();
  const Step step = before.plan().steps.at(0);
  const Layout after = moved_unsteered(before, step);
  TrackRecord record;
  EXPECT_EQ(record.judge_move(step, before.layout, after, 0, 0).reason, "surprise");
  EXPECT_FALSE(record.stopped(1));
  record.judge_move(step, before.layout, after, 0, 2);
  EXPECT_THAT(record.stopped(3).value_or(""), HasSubstr("against the prediction"));
}

TEST(TrackRecord, TrustsTheChunkMapOverASuccessfulBalance) {
  const TestPool pool = common_pool();
  const Step step = pool.plan().steps.at(0);
  TrackRecord record;
  EXPECT_EQ(record.judge_move(step, pool.layout, pool.layout, 0, 0).reason, "stuck");
  PlanOptions options;
  record.inform(options, 1);
  EXPECT_THAT(options.stuck, ElementsAre(step.chunk.start));
}

TEST(TrackRecord, SteersTheNextMoveOnceGatheringHasMadeANewChunk) {
  const TestPool pool = part_filled_pool(0.1);
  const Step step = pool.plan().steps.at(0);
  TrackRecord record;
  EXPECT_EQ(record.judge_move(step, pool.layout, moved_unsteered(pool, step), 0, 0).severity, Severity::info);
  EXPECT_TRUE(pool.plan(advice_of(record, 1)).steps.at(0).uses_lever());
}

TEST(TrackRecord, FencesForLongerAfterAMissAndStopsAfterMany) {
  const TestPool pool = common_pool();
  const Step step = pool.plan().steps.at(0);
  EXPECT_EQ(step.timing, FenceTiming::if_room_is_short);
  TrackRecord record;
  record.note_miss(step, "late", 0);
  EXPECT_EQ(pool.plan(advice_of(record, 1)).steps.at(0).timing, FenceTiming::until_chunk_made);
  for (int round = 0; round < 3; ++round) record.note_miss(step, "late", 0);
  EXPECT_FALSE(record.stopped(1));
  record.note_miss(step, "late", 0);
  EXPECT_TRUE(record.stopped(1));
}

TEST(TrackRecord, TakesACompactionThatCameNoNearerForASurprise) {
  const TestPool pool = common_pool();
  Step step = pool.plan().steps.at(0);
  step.motive = Motive::compaction;
  EXPECT_EQ(TrackRecord().judge_move(step, pool.layout, moved_unsteered(pool, step), 0, 0).reason, "surprise");
}

TEST(Announcer, TellsEachChangeOnce) {
  Announcer announcer(false);
  const Plan blocked = common_pool().plan({}, {.read_only = true});
  EXPECT_EQ(announcer.new_state(blocked).value_or(Event{}).severity, Severity::warning);
  EXPECT_FALSE(announcer.new_state(blocked));
  EXPECT_TRUE(announcer.new_state(common_pool().plan()));
  EXPECT_EQ(announcer.new_warnings({"one"}).size(), 1U);
  EXPECT_EQ(announcer.new_warnings({"one", "two"}).at(0).message, "two");
}

TEST(Announcer, WarnsAgainOfATroubleThatHadEnded) {
  Announcer announcer(false);
  const Plan crowded{.advice = {{.code = "data-crowding", .urgent = true}}};
  EXPECT_EQ(announcer.new_advice(crowded).size(), 1U);
  announcer.new_advice({.state = PlacementState::moving});
  EXPECT_EQ(announcer.new_advice(crowded).size(), 0U);
  announcer.new_advice({});
  EXPECT_EQ(announcer.new_advice(crowded).size(), 1U);
}

TEST(Headway, IsLostOnlyAfterManyMovesThatLeaveNoFewerStrays) {
  Headway headway;
  const auto move = [&](size_t strays) {
    headway.note({"move", "slow-metadata"});
    return headway.is_lost(strays);
  };
  for (size_t strays = 50; strays > 5; --strays) EXPECT_FALSE(move(strays));
  for (int round = 0; round < tunables::kFruitlessMoves; ++round) EXPECT_FALSE(move(6));
  EXPECT_TRUE(move(6));
}

}  // namespace
}  // namespace tierd
