#include "policies/pacing/foreground.hpp"

#include <gtest/gtest.h>

namespace tierd {
namespace {

RequestCounters& add_reads(RequestCounters& reads, uint32_t count, uint32_t milliseconds_each) {
  reads.count += count;
  reads.milliseconds += count * milliseconds_each;
  return reads;
}

Seconds latency_with_a_burst_every(int windows) {
  Foreground foreground;
  RequestCounters reads;
  foreground.step_begins(reads, 0);
  for (int window = 1; window <= 400; ++window)
    foreground.end_window(window % windows == 0 ? add_reads(reads, 5, 100) : add_reads(reads, 50, 10), window);
  return foreground.step_ends(reads, 401);
}

TEST(Foreground, SeesBurstsThatReachThe99thPercentileAndNoRarerOnes) {
  EXPECT_NEAR(latency_with_a_burst_every(10), 0.1, 1e-6);
  EXPECT_NEAR(latency_with_a_burst_every(100), 0.01, 1e-6);
}

TEST(Foreground, CountsAReaderThroughItsPausesButNotAfterItsEnd) {
  Foreground foreground;
  RequestCounters reads;
  foreground.step_ends(reads, 0);
  EXPECT_EQ(foreground.latency_since_step(add_reads(reads, 1, 10), 1), std::nullopt);
  EXPECT_NEAR(foreground.latency_since_step(add_reads(reads, 9, 10), 2).value_or(0), 0.01, 1e-6);
  EXPECT_NEAR(foreground.latency_since_step(reads, 8).value_or(0), 0.01, 1e-6);
  EXPECT_EQ(foreground.latency_since_step(reads, 20), std::nullopt);
}

}  // namespace
}  // namespace tierd
