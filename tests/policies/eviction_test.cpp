// The planner and its judge in a loop with a kernel that makes a new chunk for every move. A real one does so too where
// the old data chunks hold extents of another size class.
#include <gmock/gmock.h>

#include <random>

#include "policies/claims/goal.hpp"
#include "policies/pacing/track_record.hpp"
#include "tests/policies/pools.hpp"

namespace tierd {
namespace {

class Eviction {
 public:
  explicit Eviction(TestPool start) : pool(std::move(start)) {}

  bool step() {
    PlanOptions options;
    record_.inform(options, 0);
    options.may_reserve = false;
    const Plan plan = make_plan(pool.layout, {}, options);
    if (plan.steps.empty() || record_.stopped(0)) return false;
    const Step& next = plan.steps.front();
    const Layout before = pool.layout;
    pool.carry_out(as_move(next));
    surprised |= record_.judge(next, {}, before, &pool.layout, 0).result == StepResult::surprise;
    return true;
  }

  bool comes_to_an_end() {
    for (size_t moves = 4 * strays(pool.layout).size() + 4; moves > 0; --moves) {
      if (!step()) return true;
    }
    return false;
  }

  TestPool pool;
  bool surprised = false;

 private:
  TrackRecord record_;
};

// New SSDs, after a writer has made and deleted chunks between tierd's first moves.
Eviction beside_a_writer(unsigned seed, size_t hdds = 4, bool striped_metadata = false) {
  std::mt19937 random(seed);
  const Profile data = std::array{Profile::raid0, Profile::raid10, Profile::raid5, Profile::raid6}.at(random() % 4);
  TestPool start(data, striped_metadata ? Profile::raid10 : random() % 2 == 0 ? Profile::raid1 : Profile::raid1c3);
  for (size_t count = hdds; count > 0; --count) start.hdds(1, (100 + random() % 200) * GiB);
  start.in_use(1 + random() % 3, 0.8);
  for (size_t count = 1 + random() % 3; count > 0; --count) start.ssds(1, (30 + random() % 100) * GiB);
  Eviction eviction(start);
  TestPool& pool = eviction.pool;
  for (size_t turn = 0; turn < 10 + seed % 30; ++turn) {
    const size_t event = random() % 5;
    if (event < 2) pool.grow(Kind::data, 1, 0.01);
    if (random() % 10 == 0) pool.grow(Kind::metadata, 1, 0.8);
    if (const auto misplaced = strays(pool.layout); event == 2 && !misplaced.empty()) {
      const Chunk* deleted = misplaced.at(random() % misplaced.size());
      if (deleted->kind == Kind::data) pool.drop(deleted->start);
    }
    if (event > 2) eviction.step();
  }
  return eviction;
}

TEST(Eviction, ClearsStripedDataOffTheSsdsWhateverAWriterLeft) {
  for (unsigned seed = 0; seed < 400; ++seed) {
    Eviction eviction = beside_a_writer(seed, 3 + seed % 3);
    EXPECT_TRUE(eviction.comes_to_an_end()) << seed;
    EXPECT_THAT(strays(eviction.pool.layout), testing::IsEmpty()) << seed;
    EXPECT_FALSE(eviction.surprised) << seed;
  }
}

bool has_stray_data(const Layout& layout) {
  return std::ranges::any_of(strays(layout), [](const Chunk* chunk) { return chunk->kind == Kind::data; });
}

TEST(Eviction, FencesTheOddHddOfRaid10BesideAnEmptySsd) {
  Eviction eviction(TestPool(Profile::raid10, Profile::raid10).hdds(1, 60 * GiB).hdds(2, 200 * GiB));
  eviction.pool.grow(Kind::system, 1, 0.01).grow(Kind::metadata, 1, 0.01).grow(Kind::data, 1, 0.01);
  eviction.pool.ssds(1, 94 * GiB).ssds(1, 16 * GiB).grow(Kind::data, 2, 0.01);
  ASSERT_TRUE(has_stray_data(eviction.pool.layout));
  EXPECT_TRUE(eviction.comes_to_an_end());
  EXPECT_FALSE(has_stray_data(eviction.pool.layout));
  EXPECT_FALSE(eviction.surprised);
}

TEST(Eviction, MovesStripedMetadataIntoHolesSmallerThanAWholeStripe) {
  for (const unsigned seed : {19U, 22U, 25U, 28U, 29U, 37U}) {
    Eviction eviction = beside_a_writer(seed, 3, true);
    EXPECT_TRUE(eviction.comes_to_an_end()) << seed;
    EXPECT_FALSE(has_stray_data(eviction.pool.layout)) << seed;
  }
}

// An empty SSD keeps 256 MiB under any fence, so each move off the others leaves a sliver on it.
TEST(Eviction, DoesNotChaseSliversForEver) {
  for (const unsigned seed : {2924U, 5567U, 7138U, 8811U, 13739U})
    EXPECT_TRUE(beside_a_writer(seed).comes_to_an_end()) << seed;
}

}  // namespace
}  // namespace tierd
