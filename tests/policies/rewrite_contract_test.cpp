#include "policies/files/rewrite_contract.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "policies/files/coverage.hpp"

namespace tierd {
namespace {

constexpr FileExtent kPlain{.length = 8 * MiB, .whole_length = 8 * MiB, .disk_length = 8 * MiB};
constexpr FileExtent kCompressed{
    .length = 128 * KiB, .whole_length = 128 * KiB, .disk_length = 32 * KiB, .compressed = true};
constexpr RewritePurpose kForHeat{.named = false, .promotes = true};
constexpr RewritePurpose kByName{.named = true, .promotes = true};

TEST(RewriteContract, HeatMakesOnlyFreeRewrites) {
  EXPECT_EQ(hindrance_to_rewrite(kPlain, {}, kForHeat), Hindrance::none);
  EXPECT_EQ(hindrance_to_rewrite(kPlain, {.in_snapshots = true}, kForHeat), Hindrance::shared);
  EXPECT_EQ(hindrance_to_rewrite(kPlain, {.reflinked = true}, kForHeat), Hindrance::shared);
  EXPECT_EQ(hindrance_to_rewrite(kCompressed, {.would_be_recompressed = true}, kForHeat), Hindrance::compressed);
}

TEST(RewriteContract, NamedFilesMayCostOnlyWhatComesBack) {
  EXPECT_EQ(hindrance_to_rewrite(kPlain, {.in_snapshots = true, .reflinked = true}, kByName), Hindrance::none);
  EXPECT_EQ(hindrance_to_rewrite(kCompressed, {.would_be_recompressed = true}, kByName), Hindrance::none);
  EXPECT_EQ(hindrance_to_rewrite(kCompressed, {}, kByName), Hindrance::compressed);
  EXPECT_EQ(hindrance_to_rewrite(kPlain, {.has_staying_sharer = true}, kByName), Hindrance::reflinked);
  EXPECT_EQ(hindrance_to_rewrite(kPlain, {.preallocated_past_end = true}, kByName), Hindrance::preallocated);
}

TEST(RewriteContract, LimitsAreKeptWellClearOf) {
  EXPECT_EQ(hindrance_to_rewrite(kPlain, {.quota_room = quota_room(400 * MiB, 100 * MiB)}, kByName), Hindrance::none);
  EXPECT_EQ(hindrance_to_rewrite(kPlain, {.quota_room = quota_room(400 * MiB, 384 * MiB)}, kByName), Hindrance::quota);
  EXPECT_EQ(hindrance_to_rewrite(kPlain, {.in_snapshots = true, .quota_room = TiB}, kByName), Hindrance::quota);
  EXPECT_EQ(quota_room(TiB, TiB - 100 * GiB), 95 * GiB);
  const ExtentFacts near_limit{.in_snapshots = true, .snapshot_room = snapshot_room(220 * MiB, 104 * MiB)};
  EXPECT_EQ(hindrance_to_rewrite(kPlain, near_limit, kByName), Hindrance::snapper);
}

TEST(RewriteContract, SnapshotsHoldCompressedDataAsItLies) {
  const RewriteCosts costs = costs_of_rewrite(kCompressed, true, true, true);
  EXPECT_EQ(costs.held_by_snapshots, 32 * KiB);
  EXPECT_EQ(costs.unpacked, 96 * KiB);
  EXPECT_EQ(costs.backup_growth, 128 * KiB);
  EXPECT_EQ(costs_of_rewrite(kCompressed, false, true, true).held_by_snapshots, 0U);
}

TEST(Coverage, GivesEachByteOfAnExtentOnce) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 200; ++round) {
    Coverage coverage;
    std::set<std::pair<Bytes, Bytes>> met;
    for (int count = 0; count < 20; ++count) {
      const FileExtent part{random() % 100, 1 + random() % 20, random() % 3, random() % 60};
      std::vector<Bytes> expected;
      for (Bytes at = 0; at < part.length; ++at) {
        if (met.emplace(part.address, part.skipped + at).second) expected.push_back(part.offset + at);
      }
      std::vector<Bytes> given;
      for (const FileExtent& fresh : coverage.add(part)) {
        for (Bytes at = fresh.offset; at < fresh.end(); ++at) given.push_back(at);
      }
      ASSERT_EQ(given, expected);
    }
  }
}

}  // namespace
}  // namespace tierd
