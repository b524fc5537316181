#include "policies/pacing/track_record.hpp"

#include <gmock/gmock.h>

#include "policies/advice/announcer.hpp"
#include "policies/pacing/progress_guard.hpp"
#include "tests/policies/pools.hpp"

namespace tierd {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Layout moved_unfenced(TestPool pool, const MoveChunk& step) {
  Layout after = pool.grow(Kind::metadata, 1).layout;
  std::erase_if(after.chunks, [&](const Chunk& chunk) { return chunk.start == step.chunk.start; });
  return after;
}

Event judged(TrackRecord& record, const MoveChunk& step, const Layout& before, const Layout& after, Seconds now = 0) {
  return record.judge(step, {}, before, &after, now).event.value_or(Event{});
}

PlanOptions advice_of(const TrackRecord& record, Seconds now) {
  PlanOptions options;
  record.inform(options, now);
  return options;
}

TEST(TrackRecord, StopsAfterTwoSurprisesInARow) {
  const TestPool before = common_pool();
  const MoveChunk step = as_move(before.plan().steps.at(0));
  const Layout after = moved_unfenced(before, step);
  TrackRecord record;
  EXPECT_EQ(judged(record, step, before.layout, after).reason, "surprise");
  EXPECT_FALSE(record.stopped(1));
  judged(record, step, before.layout, after, 2);
  EXPECT_THAT(record.stopped(3).value_or(""), HasSubstr("against the prediction"));
}

TEST(TrackRecord, TrustsTheChunkMapOverASuccessfulBalance) {
  const TestPool pool = common_pool();
  const MoveChunk step = as_move(pool.plan().steps.at(0));
  TrackRecord record;
  EXPECT_EQ(judged(record, step, pool.layout, pool.layout).reason, "stuck");
  PlanOptions options;
  record.inform(options, 1);
  EXPECT_THAT(options.stuck, ElementsAre(step.chunk.start));
}

TEST(TrackRecord, SaysHowToClearALeftoverCancelRequest) {
  const TestPool pool = common_pool();
  const auto judgement = TrackRecord().judge(pool.plan().steps.at(0), {.error = EINVAL}, pool.layout, &pool.layout, 0);
  EXPECT_THAT(judgement.event.value_or(Event{}).message, HasSubstr("mount it again"));
}

TEST(TrackRecord, FencesTheNextMoveOnceGatheringHasMadeANewChunk) {
  const TestPool pool = part_filled_pool(0.1);
  const MoveChunk step = as_move(pool.plan().steps.at(0));
  TrackRecord record;
  EXPECT_EQ(judged(record, step, pool.layout, moved_unfenced(pool, step)).severity, Severity::info);
  EXPECT_TRUE(lowers_free_space(pool.plan(advice_of(record, 1)).steps.at(0)));
}

TEST(TrackRecord, FencesForLongerAfterAMissAndStopsAfterMany) {
  const TestPool pool = common_pool();
  const MoveChunk step = as_move(pool.plan().steps.at(0));
  EXPECT_EQ(step.timing, FenceTiming::if_room_is_short);
  TrackRecord record;
  record.judge(step, {StepEnd::missed}, pool.layout, &pool.layout, 0);
  EXPECT_EQ(as_move(pool.plan(advice_of(record, 1)).steps.at(0)).timing, FenceTiming::until_chunk_made);
  for (int round = 0; round < 3; ++round) record.judge(step, {StepEnd::missed}, pool.layout, &pool.layout, 0);
  EXPECT_FALSE(record.stopped(1));
  record.judge(step, {StepEnd::missed}, pool.layout, &pool.layout, 0);
  EXPECT_TRUE(record.stopped(1));
}

TEST(TrackRecord, TakesACompactionThatCameNoNearerForASurprise) {
  const TestPool pool = common_pool();
  MoveChunk step = as_move(pool.plan().steps.at(0));
  step.motive = Motive::compaction;
  TrackRecord record;
  EXPECT_EQ(judged(record, step, pool.layout, moved_unfenced(pool, step)).reason, "surprise");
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
  const std::vector<Advice> crowded{{.code = "data-crowding", .urgent = true}};
  EXPECT_EQ(announcer.new_advice(crowded, PlacementState::converged).size(), 1U);
  announcer.new_advice({}, PlacementState::moving);
  EXPECT_EQ(announcer.new_advice(crowded, PlacementState::converged).size(), 0U);
  announcer.new_advice({}, PlacementState::converged);
  EXPECT_EQ(announcer.new_advice(crowded, PlacementState::converged).size(), 1U);
}

TEST(ProgressGuard, IsLostOnlyAfterManyMovesThatLeaveNoFewerStrays) {
  ProgressGuard progress;
  const auto move = [&](size_t strays) {
    progress.step_ended(MoveChunk{}, {StepResult::moved});
    return progress.stalled(strays);
  };
  for (size_t strays = 50; strays > 5; --strays) EXPECT_FALSE(move(strays));
  for (int round = 0; round < tunables::kFruitlessMoves; ++round) EXPECT_FALSE(move(6));
  EXPECT_TRUE(move(6));
}

}  // namespace
}  // namespace tierd
