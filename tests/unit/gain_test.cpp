#include "policies/reads/gain.hpp"

#include <gtest/gtest.h>

#include "store/pool_memory.hpp"

namespace tierd {
namespace {

Layout with_metadata_on(DevId devid) {
  return {.devices = {{.id = 1}, {.id = 2, .is_ssd = true}},
          .chunks = {{.length = GiB, .kind = Kind::metadata, .stripes = {{devid}}}}};
}

Gain after_metadata_moved(double error_ms) {
  return {Latencies{1, 8, {}, 16.5, {{ReadOf::metadata, {0, 0, error_ms}}, {ReadOf::large_files, {}}}},
          Latencies{2, 2, {}, 9.7, {{ReadOf::metadata, {1, MiB, 0.1}}, {ReadOf::large_files, {}}}}};
}

TEST(Gain, IsOnlyOfWhatMoved) {
  const Gain gain = judge_gain(after_metadata_moved(0.5), with_metadata_on(2));
  EXPECT_EQ(gain.gained, std::vector{ReadOf::metadata});
  EXPECT_EQ(gain.text(), "metadata reads: 8.0 ms before, 2.0 ms now");
}

TEST(Gain, MustExceedTheNoise) { EXPECT_TRUE(judge_gain(after_metadata_moved(4), with_metadata_on(2)).gained.empty()); }

TEST(Gain, EndsWhenTheDataLeavesTheSsds) {
  EXPECT_EQ(judge_gain(after_metadata_moved(0.5), with_metadata_on(1)).text(), "large files: 9.7 ms");
}

TEST(Gain, IsStoredWithItsBasis) {
  const PoolMemory memory{.gain = after_metadata_moved(0.5)};
  EXPECT_EQ(memory_from(to_rows(memory)), memory);
}

TEST(Gain, OfAnEarlierReleaseCountsForMetadataAlone) {
  const Gain stored{Latencies{1, 8, {}, 16.5}, Latencies{2, 2, {}, 9.7}};
  EXPECT_EQ(judge_gain(stored, with_metadata_on(2)).text(), "metadata reads: 8.0 ms before, 2.0 ms now");
  EXPECT_TRUE(judge_gain(stored, with_metadata_on(1)).gained.empty());
}

}  // namespace
}  // namespace tierd
