// The claims and steps of chosen and hot files, and the way from a disk's sector to an address.
#include <gtest/gtest.h>

#include <random>

#include "policies/files/pieces.hpp"
#include "policies/files/settling.hpp"
#include "policies/model/device_map.hpp"
#include "tests/unit/pools.hpp"

namespace tierd {
namespace {

struct FilePool {
  TestPool pool =
      TestPool(Profile::raid1, Profile::raid1).ssds(2, 16 * GiB).grow(Kind::system, 1).grow(Kind::metadata, 1, 0.1);
  DataSettings settings{.fast = {"vm"}};
  FileWork work;

  // Before the HDDs are added, so that it lies on the SSDs.
  void add_file_chunk(Label claim, Bytes held) {
    const Bytes start = pool.grow(Kind::data, 1).layout.chunks.back().start;
    pool.layout.file_chunks.push_back({start, claim, SizeClass::medium, GiB - held, GiB - held, held, GiB - held});
  }
  void add_hdds() { pool.hdds(2).grow(Kind::data, 10); }
  Claims settle() { return settle_claims(pool.layout, settings, 4 * GiB, false, work); }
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
  files.work = {.fast = {{0, 200 * MiB}}, .hot = {{0, 200 * MiB}}};
  EXPECT_EQ(files.settle().fast.granted.total(), 200 * MiB);
  EXPECT_EQ(files.settle().hot.granted.total(), 100 * MiB);
  files.work.writes_left = 150 * MiB;
  EXPECT_EQ(files.settle().fast.limit, ClaimLimit::daily_writes);
  EXPECT_EQ(files.settle().fast.left, 50 * MiB);
  EXPECT_EQ(files.settle().hot.granted.total(), 0U);
}

TEST(FileClaims, FilesNeverTakeTheMetadatasRoom) {
  FilePool files;
  files.add_hdds();
  files.work.fast = {{0, TiB}};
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
  for (int index = 0; index < 9; ++index) files.add_file_chunk(Label::hot_data, GiB / 2);
  files.add_hdds();
  files.settings.hot = true;
  EXPECT_TRUE(files.plan().steps.empty());
  files.work.fast = {{0, 3 * GiB}};
  const Plan plan = files.plan();
  EXPECT_EQ(std::get<ReleasePlugs>(plan.steps.at(0)).abandoned.size(), 3U);
  EXPECT_EQ(as_move(plan.steps.at(1)).motive, Motive::data_on_fast_device);
}

TEST(FileClaims, ALittleOverTheBudgetIsNoReasonToLeave) {
  FilePool files;
  files.add_file_chunk(Label::fast_data, 600 * MiB);
  files.add_hdds();
  files.settings.budget.bytes = 500 * MiB;
  EXPECT_EQ(files.plan().state, PlacementState::converged);
  files.settings.budget.bytes = 100 * MiB;
  EXPECT_EQ(files.plan().strays, 1U);
}

TEST(FileClaims, AFullPoolGetsThePlugsBackAndNothingIsCopied) {
  FilePool files;
  files.add_file_chunk(Label::fast_data, 100 * MiB);
  files.pool.hdds(2, 100 * GiB).grow(Kind::data, 80);
  files.work.fast = {{0, 10 * MiB}};
  const Claims claims = files.settle();
  const Plan plan = files.pool.plan({.floor = {50 * GiB}, .files = files.work, .claims = claims});
  ASSERT_EQ(plan.steps.size(), 1U);
  EXPECT_EQ(std::get<ReleasePlugs>(plan.steps.front()).unplugged.size(), 1U);
}

TEST(Pieces, ALongRunLeavesNoSmallPiece) {
  for (Bytes run = 132 * KiB; run < 25 * MiB; run += 4 * KiB) {
    for (Bytes left = run; left > 0; left -= next_piece(left)) {
      ASSERT_EQ(size_class_of(next_piece(left), true), SizeClass::medium) << run;
      ASSERT_LE(next_piece(left), 8 * MiB);
    }
  }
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
