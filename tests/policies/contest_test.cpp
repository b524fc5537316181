// Chunks that compete for the SSDs, in seeded simulations of the real decision code.
#include <gtest/gtest.h>

#include <random>

#include "policies/claims/appraisal.hpp"
#include "policies/claims/file_claims.hpp"
#include "policies/claims/write_room.hpp"
#include "policies/levers/tallies.hpp"
#include "policies/pacing/schedule.hpp"
#include "tests/policies/pools.hpp"

namespace tierd {
namespace {

// Each chunk is as good as full, so that a move keeps it whole.
class Contenders {
 public:
  Contenders() : pool(common_pool()) {
    while (!make_plan(pool.layout, {}, {}).steps.empty())
      pool.carry_out(as_move(make_plan(pool.layout, {}, {}).steps.front()));
  }

  Chunk& add(SizeClass size_class, const Worth& worth, double fullness = 0.86) {
    Chunk& chunk = pool.grow(Kind::data, 1, fullness).layout.chunks.back();
    chunk.contents = {size_class, size_class == SizeClass::small ? chunk.used : 0};
    chunk.worth = worth;
    return chunk;
  }

  Claims settle() { return settle_claims(pool.layout, demands, {DataBudget{budget}, writes_left}); }

  // Returns the number of moves.
  size_t converge() {
    for (size_t moves = 0; moves < 200; ++moves) {
      PlanOptions options;
      options.claims = without_room(settle());
      const Plan plan = make_plan(pool.layout, {}, options);
      if (plan.steps.empty()) return moves;
      MoveChunk move = as_move(plan.steps.front());
      // Chunks are not merged here, so each move needs its fences.
      if (move.fences.empty() && move.chunk.target == Tier::ssd) move.fences = {{1, 0, 64 * GiB}, {2, 0, 64 * GiB}};
      pool.carry_out(move);
      std::tie(pool.layout.chunks.back().contents, pool.layout.chunks.back().worth) =
          std::pair(move.chunk.contents, move.chunk.worth);
    }
    ADD_FAILURE() << "it does not converge";
    return 0;
  }

  double on_ssds(float Worth::*figure) const {
    double total = 0;
    for (const Chunk& chunk : pool.layout.chunks) total += is_on_ssds(pool.layout, chunk) ? chunk.worth.*figure : 0;
    return total;
  }

  TestPool pool;
  std::vector<Demand> demands{{Claim::metadata, ForRoom{}}, {Claim::fast, ForFiles{}}, {Claim::hot, ForFiles{}}};
  Bytes budget = 4 * GiB;
  std::optional<Bytes> writes_left;

 private:
  static Claims without_room(Claims claims) {
    claims.room = {};
    return claims;
  }
};

TEST(Contest, NamedFilesComeFirstThenSmallFilesThenBulkThenHeatAndSlowDataNever) {
  Contenders all;
  all.demands.push_back({Claim::small, ForSmallChunks{}});
  const std::array starts{all.add(SizeClass::large, {.named = GiB / 2}).start,
                          all.add(SizeClass::small, {.small_files = 900}).start, all.add(SizeClass::small, {}).start,
                          all.add(SizeClass::large, {.seeks = 1e6}).start,
                          all.add(SizeClass::small, {.slow_share = 1}).start};
  // From three chunks on, one of them is kept for new small files.
  for (const auto& [chunks, winners] : std::map<Bytes, size_t>{{1, 1}, {2, 2}, {3, 2}, {4, 3}, {5, 4}, {9, 4}}) {
    all.budget = chunks * GiB;
    all.settle();
    for (size_t rank = 0; rank < starts.size(); ++rank)
      EXPECT_EQ(all.pool.layout.chunk_at(starts.at(rank))->target == Tier::ssd, rank < winners)
          << chunks << " " << rank;
  }
}

TEST(Contest, HeatIsFollowedWithoutChurnAndWithinTheDaysWrites) {
  for (unsigned seed = 0; seed < 5; ++seed) {
    std::mt19937 random(seed);
    Contenders all;
    for (int index = 0; index < 16; ++index) all.add(SizeClass::medium, {}).contents.medium = share_of(GiB, 0.86);
    const auto heat_up = [&](bool far_hotter_elsewhere) {
      size_t favoured = 0;
      for (Chunk& chunk : all.pool.layout.chunks) {
        const bool is_favoured =
            far_hotter_elsewhere && !is_on_ssds(all.pool.layout, chunk) && chunk.contents.size_class && favoured++ < 4;
        if (chunk.contents.size_class)
          chunk.worth.seeks = static_cast<float>((1000 + random() % 900) * (is_favoured ? 10 : 1));
      }
    };
    heat_up(false);
    EXPECT_EQ(all.converge(), 4U);
    for (int round = 0; round < 10; ++round) {
      heat_up(false);
      EXPECT_EQ(all.converge(), 0U) << "noise of less than a factor of two moves nothing";
    }
    heat_up(true);
    all.writes_left = GiB / 2;
    EXPECT_EQ(all.converge(), 0U);
    all.writes_left.reset();
    EXPECT_EQ(all.converge(), 8U);
    EXPECT_GE(all.on_ssds(&Worth::seeks), 40'000);
  }
}

TEST(Contest, SparseChunksOfNamedFilesMoveOnlyIfTheRestCanStillBeCopied) {
  Contenders all;
  for (int index = 0; index < 8; ++index) all.add(SizeClass::large, {.named = 400 * MiB});
  all.budget = 16 * GiB;
  EXPECT_TRUE(all.settle()[Claim::fast].unserved.empty());
  all.budget = 4 * GiB;
  const FileClaim claim = all.settle()[Claim::fast];
  EXPECT_EQ(claim.unserved.size(), 7U);
  EXPECT_EQ(claim.passengers, share_of(GiB, 0.86) - 400 * MiB);
}

TEST(Contest, NoChunkMovesPastMoreGapsThanCanBeHeld) {
  Contenders all;
  all.add(SizeClass::small, {.named = GiB / 2});
  all.add(SizeClass::small, {}).contents.gap_count = 2 * tunables::kMostGapsHeld;
  EXPECT_EQ(all.settle()[Claim::fast].why_unserved, ClaimLimit::gaps);
  EXPECT_EQ(falling_lengths(128 * KiB, 12 * KiB),
            (std::vector<Bytes>{128 * KiB, 64 * KiB, 32 * KiB, 16 * KiB, 12 * KiB}));
}

TEST(Contest, ADemotionTakesNoOtherPromotedFilesAlong) {
  const Chunk chunk{.length = GiB, .used = GiB, .contents = {SizeClass::small, GiB}};
  EXPECT_TRUE(may_leave_whole(chunk, 100 * MiB, 100 * MiB, false));
  EXPECT_FALSE(may_leave_whole(chunk, 100 * MiB, 200 * MiB, false));
  EXPECT_FALSE(may_leave_whole(chunk, 100 * MiB, 100 * MiB, true));
}

TEST(Appraisal, CountsSmallFilesAmongBulkWithinItsDoubt) {
  for (const size_t every : {2, 10, 30}) {
    std::vector<SampledExtent> sample;
    for (Bytes index = 0; index < 1200; ++index) sample.push_back({{index, 32 * KiB}, 25});
    const Worth worth = appraise_small_extents(
        sample, [&](Bytes address) { return ExtentOwner{address % every == 0 ? 50 * KiB : GiB}; });
    EXPECT_NEAR(worth.small_files, 30'000.0 / real(every), 1.5 * worth.doubt) << every;
  }
}

TEST(WriteRoom, TheColdestAndOldestDrainsAndOnlyOnceTheRoomIsNeeded) {
  TestPool pool = TestPool(Profile::raid1, Profile::raid1).ssds(2).in_use().hdds(2);
  std::vector<Chunk*> landed;
  for (Chunk& chunk : pool.layout.chunks) {
    if (chunk.kind == Kind::data) landed.emplace_back(&chunk)->contents.size_class = SizeClass::large;
  }
  landed[0]->worth.seeks = 1;
  const auto settle = [&](Bytes budget, std::optional<Bytes> writes_left) {
    return settle_claims(pool.layout, {{Claim::metadata, ForRoom{}}, {Claim::writes, ForWrites{512 * MiB}}},
                         {DataBudget{budget}, writes_left})
        .room;
  };
  EXPECT_EQ(settle(13 * GiB, {}).to_drain, 0U);
  EXPECT_EQ(settle(12 * GiB, {}).to_drain, GiB);
  EXPECT_EQ(strays(pool.layout), std::vector<const Chunk*>{landed[1]});
  const WriteRoom spent = settle(12 * GiB, 0);
  EXPECT_EQ(std::tuple(spent.limit, spent.to_drain, spent.to_open.total()),
            std::tuple(ClaimLimit::daily_writes, 0U, 0U));

  landed[2]->contents.room = 500 * MiB;
  EXPECT_EQ(settle(13 * GiB, {}).to_open[SizeClass::large], 12 * MiB);
}

TEST(Pacing, ReliefAndDrainsWaitNeitherForTheBudgetNorLongForReaders) {
  Circumstances busy{.now = kDay,
                     .last_step_end = kDay - 60,
                     .last_step_length = 10,
                     .last_hdd_activity = kDay,
                     .latency_during_step = 1,
                     .latency_now = 0.01,
                     .repeated_today = TiB};
  EXPECT_EQ(reason_to_wait({}, busy).value().code, WaitCode::budget);
  busy.motive = Motive::landed_data;
  EXPECT_EQ(reason_to_wait({}, busy).value().code, WaitCode::foreground);
  busy.motive = Motive::fast_files;
  EXPECT_FALSE(reason_to_wait({}, busy));
}

}  // namespace
}  // namespace tierd
