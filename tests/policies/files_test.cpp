// The claims and steps of chosen and hot files, and the way from a disk's sector to an address.
#include <gtest/gtest.h>

#include <random>

#include "policies/files/pieces.hpp"
#include "policies/files/plugging.hpp"
#include "policies/files/settling.hpp"
#include "policies/model/device_map.hpp"
#include "policies/pacing/track_record.hpp"
#include "tests/policies/pools.hpp"

namespace tierd {
namespace {

struct FilePool {
  TestPool pool =
      TestPool(Profile::raid1, Profile::raid1).ssds(2, 16 * GiB).grow(Kind::system, 1).grow(Kind::metadata, 1, 0.1);
  DataSettings settings{.fast = {"vm"}};
  FileWork work;
  BytesByClass fast;
  BytesByClass hot;
  std::optional<Bytes> writes_left;

  // Before the HDDs are added, so that it lies on the SSDs.
  void add_file_chunk(Claim claim, Bytes held) {
    const Bytes start = pool.grow(Kind::data, 1).layout.chunks.back().start;
    pool.layout.file_chunks.push_back({start, claim, SizeClass::medium, GiB - held, GiB - held, held, GiB - held});
  }
  void add_hdds() { pool.hdds(2).grow(Kind::data, 10); }
  Claims settle() {
    return settle_claims(pool.layout,
                         {{Claim::metadata, ForRoom{4 * GiB}},
                          {Claim::fast, ForFiles{fast}, !settings.fast.empty()},
                          {Claim::hot, ForFiles{hot}, settings.hot}},
                         {settings.budget, writes_left});
  }
  Plan plan() {
    const Claims claims = settle();
    return pool.plan({.files = work, .claims = claims});
  }
};

TEST(FileClaims, ChosenFilesComeBeforeHotOnesInTheBudgetAndTheDaysWrites) {
  FilePool files;
  files.add_hdds();
  files.settings.hot = true;
  files.settings.budget.bytes = 300 * MiB;
  files.fast = files.hot = {{0, 200 * MiB}};
  EXPECT_EQ(files.settle()[Claim::fast].granted.total(), 200 * MiB);
  EXPECT_EQ(files.settle()[Claim::hot].granted.total(), 100 * MiB);
  files.writes_left = 150 * MiB;
  EXPECT_EQ(files.settle()[Claim::fast].limit, ClaimLimit::daily_writes);
  EXPECT_EQ(files.settle()[Claim::fast].left, 50 * MiB);
  EXPECT_EQ(files.settle()[Claim::hot].granted.total(), 0U);
}

TEST(FileClaims, FilesNeverTakeTheMetadatasRoom) {
  FilePool files;
  files.add_hdds();
  files.fast = {{0, TiB}};
  const Plan plan = files.plan();
  Bytes opened = 0;
  for (const Step& step : plan.steps)
    opened += std::holds_alternative<OpenChunks>(step) ? std::get<OpenChunks>(step).bytes : 0;
  EXPECT_EQ(opened, 9 * GiB);
  EXPECT_EQ(std::get<RewriteFiles>(plan.steps.back()).most.total(), opened);
  EXPECT_NE(plan.leftover_reason.find("no more to spare"), std::string::npos);
}

TEST(FileClaims, HotChunksMakeWayAndLoseTheirPlugsFirst) {
  FilePool files;
  for (int index = 0; index < 9; ++index) files.add_file_chunk(Claim::hot, GiB / 2);
  files.add_hdds();
  files.settings.hot = true;
  EXPECT_TRUE(files.plan().steps.empty());
  files.fast = {{0, 3 * GiB}};
  const Plan plan = files.plan();
  EXPECT_EQ(std::get<ReleasePlugs>(plan.steps.at(0)).abandoned.size(), 3U);
  EXPECT_EQ(as_move(plan.steps.at(1)).motive, Motive::data_on_fast_device);
}

TEST(FileClaims, ALittleOverTheBudgetIsNoReasonToLeave) {
  FilePool files;
  files.add_file_chunk(Claim::fast, 600 * MiB);
  files.add_hdds();
  files.settings.budget.bytes = 500 * MiB;
  EXPECT_EQ(files.plan().state, PlacementState::converged);
  files.settings.budget.bytes = 100 * MiB;
  EXPECT_EQ(files.plan().strays, 1U);
}

TEST(FileClaims, AFullPoolGetsThePlugsBackAndNothingIsCopied) {
  FilePool files;
  files.add_file_chunk(Claim::fast, 100 * MiB);
  files.pool.hdds(2, 100 * GiB).grow(Kind::data, 80);
  files.fast = {{0, 10 * MiB}};
  const Claims claims = files.settle();
  const Plan plan = files.pool.plan({.floor = {50 * GiB}, .files = files.work, .claims = claims});
  ASSERT_EQ(plan.steps.size(), 1U);
  EXPECT_EQ(std::get<ReleasePlugs>(plan.steps.front()).unplugged.size(), 1U);
}

TEST(FileClaims, RoomIsPluggedAgainOnlyFarFromTheFloorAndOnce) {
  FilePool files;
  files.add_file_chunk(Claim::fast, 100 * MiB);
  files.pool.layout.file_chunks.front().releasable = 0;
  files.add_hdds();
  const Claims claims = files.settle();
  std::map<Bytes, Bytes> left_open;
  EXPECT_TRUE(chunks_to_plug(files.pool.layout, claims, 3 * GiB, left_open).empty());
  const auto chunks = chunks_to_plug(files.pool.layout, claims, 100 * GiB, left_open);
  ASSERT_EQ(chunks.size(), 1U);
  left_open[chunks.front().start] = chunks.front().open_room();
  EXPECT_TRUE(chunks_to_plug(files.pool.layout, claims, 100 * GiB, left_open).empty());
  EXPECT_TRUE(is_short_of_space(4 * GiB, 0));
  EXPECT_TRUE(is_short_of_space(51 * GiB, 50 * GiB));
}

TEST(FileClaims, ThePoolIsNotConvergedWhileChosenFilesStay) {
  FilePool files;
  files.add_hdds();
  EXPECT_EQ(files.plan().state, PlacementState::converged);
  files.work.deferred = 1;
  EXPECT_EQ(files.plan().state, PlacementState::pending);
  files.work.refused_files = 1;
  EXPECT_EQ(files.plan().state, PlacementState::blocked);
}

TEST(Demotion, AChunkOnANewDeviceSuitsNeitherSide) {
  const Layout layout = common_pool().layout;
  const Chunk chunk{.profile = Profile::raid1, .stripes = {{1}, {99}}};
  EXPECT_FALSE(is_on_ssds(layout, {.stripes = {{99}}}));
  EXPECT_FALSE(suits_demoted_data(layout, chunk));
}

TEST(Demotion, AChunkIsMadeOnTheHddsOnlyOnceTheKernelHasChosenTheSsds) {
  TestPool pool = TestPool(Profile::raid1, Profile::raid1).hdds(2, 64 * GiB).in_use();
  pool.ssds(2);
  PlanOptions options{.files = {.to_demote = 5 * GiB, .by_command = true}};
  EXPECT_FALSE(std::get<RewriteFiles>(pool.plan(options).steps.at(0)).promotes());
  options.hdds_lack_chunk = SizeClass::small;
  const Plan plan = pool.plan(options);
  ASSERT_EQ(plan.steps.size(), 2U);
  const auto& opening = std::get<OpenChunks>(plan.steps.front());
  EXPECT_EQ(opening.destination, (std::vector<DevId>{1, 2}));
  EXPECT_EQ(opening.size_class, SizeClass::small);
  EXPECT_EQ(opening.fences.size(), 2U);
}

TEST(Demotion, FullHddsAreNamed) {
  TestPool pool = TestPool(Profile::raid1, Profile::raid1).hdds(2, 64 * GiB).in_use();
  pool.grow(Kind::data, 1000).ssds(2);
  const Plan plan = pool.plan({.hdds_lack_chunk = SizeClass::medium, .files = {.to_demote = GiB, .by_command = true}});
  EXPECT_EQ(plan.state, PlacementState::impossible);
  EXPECT_NE(plan.reason.find("the HDDs cannot take"), std::string::npos);
}

TEST(Demotion, StripesSpanTheSsdsOnlyWhereNoFenceCanKeepThemOff) {
  TestPool pool = TestPool(Profile::raid5, Profile::raid1).hdds(3).in_use();
  pool.ssds(3);
  PlanOptions options{.hdds_lack_chunk = SizeClass::medium, .files = {.to_demote = GiB, .by_command = true}};
  EXPECT_EQ(std::get<OpenChunks>(pool.plan(options).steps.at(0)).destination, (std::vector<DevId>{1, 2, 3}));
  options.levers = false;
  EXPECT_TRUE(std::get<RewriteFiles>(pool.plan(options).steps.at(0)).may_span_ssds);
}

TEST(Demotion, ChunksThatDoNotHelpAreNotMadeForEver) {
  const Layout before = common_pool().layout;
  Layout after = before;
  after.file_chunks.push_back({.claim = Claim::none});
  TrackRecord record;
  const auto miss = [&](SizeClass size_class) {
    record.judge(RewriteFiles{{Motive::demoted_files}}, {.end = StepEnd::missed, .hdds_lack_chunk = size_class}, before,
                 &before, 0);
    PlanOptions options;
    record.inform(options, 1);
    EXPECT_EQ(options.hdds_lack_chunk, size_class);
    record.judge(OpenChunks{{Motive::demoted_files}, Claim::none, size_class}, {}, before, &after, 1);
  };
  miss(SizeClass::small);
  miss(SizeClass::medium);
  miss(SizeClass::medium);
  EXPECT_FALSE(record.stopped(2, true));
  miss(SizeClass::medium);
  EXPECT_TRUE(record.stopped(2, true));
}

TEST(Settling, AGenerationIsDueOnceAfterItsTimeAndLaterWritesFollow) {
  Settling settling;
  settling.observe(10, 0, 60);
  settling.observe(11, 30, 60);
  EXPECT_FALSE(settling.take());
  settling.observe(0, 60, 60);
  EXPECT_EQ(settling.take(), 10U);
  settling.observe(0, 120, 60);
  EXPECT_EQ(settling.take(), 11U);
  settling.observe(0, 1000, 60);
  EXPECT_FALSE(settling.take());
}

TEST(DeviceMap, EveryCopyLeadsBackToItsAddress) {
  std::mt19937_64 random(1);
  for (const Profile profile : {Profile::single, Profile::dup, Profile::raid0, Profile::raid1c3, Profile::raid10,
                                Profile::raid5, Profile::raid6}) {
    const Layout layout = TestPool(profile, Profile::raid1).hdds(6).in_use().layout;
    const DeviceMap map(layout);
    for (int round = 0; round < 1000; ++round) {
      const Chunk& chunk = layout.chunks[random() % layout.chunks.size()];
      const Bytes address = chunk.start + random() % chunk.length;
      for (const Stripe& copy : copies_of(chunk, address))
        ASSERT_EQ(map.find(copy.devid, copy.offset).value().address, address) << name(profile);
    }
  }
}

}  // namespace
}  // namespace tierd
