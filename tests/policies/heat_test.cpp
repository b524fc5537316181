// The choice of hot files, in seeded simulations.
#include <gtest/gtest.h>

#include "policies/files/hot_report.hpp"
#include "tests/simulator/heat_simulator.hpp"

namespace tierd {
namespace {

using Read = HeatSimulator::Read;

// Nine reads in ten go to a tenth of the files.
HeatSimulator::Load skewed(size_t files, Bytes size, size_t first_hot) {
  return [=](std::mt19937_64& random) {
    const size_t hot = files / 10;
    const size_t rank = random() % 10 != 0 ? random() % hot : hot + random() % (files - hot);
    return Read{(first_hot + rank) % files, round_down(random() % size, 4 * KiB)};
  };
}

HeatSimulator::Load one_pass(Bytes size, Bytes request) {
  return [=, done = Bytes{0}](std::mt19937_64&) mutable {
    const Bytes at = std::exchange(done, done + request);
    return Read{static_cast<size_t>(at / size), at % size, request};
  };
}

TEST(Heat, TheHotTenthIsFoundAndFollowedWithFewWrites) {
  for (const Bytes size : {16 * KiB, 4 * MiB, 256 * MiB}) {
    for (uint64_t seed = 0; seed < 3; ++seed) {
      SCOPED_TRACE(size_text(size) + ", seed " + std::to_string(seed));
      HeatSimulator pool(size, 10 * size, seed);
      for (const size_t first_hot : {0, 50}) {
        pool.run(15 * kMinute, 200, skewed(100, size, first_hot));
        EXPECT_GE(pool.run(kMinute, 200, skewed(100, size, first_hot)), 0.9 * 0.9);
      }
      EXPECT_LE(pool.written(), 3 * (10 * size));
    }
  }
}

TEST(Heat, AnEvenLoadCausesNoChurn) {
  HeatSimulator pool(8 * MiB, 400 * MiB, 1);
  pool.run(20 * kMinute, 100, [](std::mt19937_64& random) { return Read{random() % 200, random() % (8 * MiB)}; });
  EXPECT_EQ(pool.on_ssds(), 400 * MiB);
  EXPECT_LE(pool.written(), 480 * MiB);
}

TEST(Heat, NightlyBackupsPromoteNothing) {
  for (const Bytes size : {16 * KiB, 512 * KiB, 300 * MiB}) {
    HeatSimulator pool(size, TiB, 1);
    for (int night = 0; night < 10; ++night) {
      pool.run(30, 90, one_pass(size, std::min(size, 128 * KiB)));
      pool.idle(kDay);
    }
    EXPECT_EQ(pool.written(), 0U) << size_text(size);
  }
}

TEST(Heat, AHugeBackupDisplacesNothingAndFitsTheTable) {
  HeatSimulator pool(16 * KiB, 160 * KiB, 1);
  pool.run(kMinute, 100, skewed(100, 16 * KiB, 0));
  const Bytes written = pool.written();
  pool.run(800, 100, one_pass(16 * KiB, 16 * KiB));
  EXPECT_LE(pool.table().regions().size(), tunables::kMostHeatRegions);
  EXPECT_EQ(pool.written(), written);
  EXPECT_GE(pool.run(5, 100, skewed(100, 16 * KiB, 0)), 0.8);
}

TEST(Heat, WhatIsUnreadForAWeekIsDemoted) {
  HeatSimulator pool(MiB, GiB, 1);
  pool.run(kMinute, 100, skewed(100, MiB, 0));
  const Bytes promoted = pool.on_ssds();
  const auto elsewhere = [next = size_t{1000}](std::mt19937_64&) mutable { return Read{next++, 0}; };
  pool.idle(6 * kDay);
  pool.run(10, 1, elsewhere);
  EXPECT_EQ(pool.on_ssds(), promoted);
  pool.idle(2 * kDay);
  pool.run(10, 1, elsewhere);
  EXPECT_EQ(pool.on_ssds(), 0U);
}

TEST(Heat, NothingIsDemotedThatTodaysWritesCannotReplace) {
  HeatSimulator pool(MiB, 10 * MiB, 1);
  pool.writes_left = 14 * MiB;
  for (const size_t first_hot : {0, 50}) pool.run(5 * kMinute, 100, skewed(100, MiB, first_hot));
  EXPECT_EQ(pool.written(), 14 * MiB);
  EXPECT_EQ(pool.on_ssds(), 10 * MiB);
}

TEST(Heat, SwapsStopWhereSnapshotsKeepTheOldCopies) {
  HeatSimulator pool(MiB, 100 * MiB, 1);
  pool.snapshots_keep_copies = true;
  for (const size_t first_hot : {0, 500}) pool.run(15 * kMinute, 100, skewed(1000, MiB, first_hot));
  EXPECT_TRUE(pool.was_crowded);
  const auto promoted =
      std::ranges::count_if(pool.table().regions(), [](const auto& entry) { return entry.second.promoted; });
  EXPECT_GE(promoted, 50);
}

TEST(Heat, TheReportWeighsSpaceAgainstAllReads) {
  HeatTable table;
  for (int read = 0; read < 60; ++read) table.note({{5, 1}, 0, 4 * KiB, 1, 100.0 + 2 * read});
  for (int read = 0; read < 20; ++read) table.note({{5, 2}, 0, 4 * KiB, 1, 100.0 + 2 * read});
  for (Bytes read = 0; read < 10; ++read) table.note({{5, 3}, read * MiB, MiB, 1, 100});
  const HotReport report = report_heat(table, 10, [](const Region& region) { return region.file.inode * MiB; });
  ASSERT_EQ(report.files.size(), 2U);
  EXPECT_EQ(report.files[0].id.inode, 1U);
  EXPECT_EQ(report.reads_made_once, 10);
  ASSERT_EQ(report.gains.size(), 2U);
  EXPECT_EQ(std::pair(report.gains[0].size, report.gains[0].share), std::pair(MiB, 0.6));
  EXPECT_EQ(std::pair(report.gains[1].size, report.gains[1].share), std::pair(3 * MiB, 0.8));
}

}  // namespace
}  // namespace tierd
