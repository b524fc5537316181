// The real decision code against simulated disks.
#include <gmock/gmock.h>
#include <malloc.h>

#include "tests/simulator/simulator.hpp"

namespace tierd {
namespace {

const std::vector<Mirror> kPair{{{1, 2}, 1}};
const std::vector<Mirror> kFourWide{{{1, 2}, 0.2}, {{3, 4}, 0.2}, {{2, 3}, 0.2}, {{4, 1}, 0.2}, {{3, 1}, 0.2}};

std::string story(const Simulator& simulator) {
  return join(simulator.log, "\n",
              [](const auto& entry) { return decimal(entry.time, 2) + " " + entry.event.message; });
}

double settled_rate(Simulator simulator, const Workload& workload) {
  simulator.run(workload, 10);
  return simulator.run(workload, 60);
}

double best_fixed_rate(const Simulator& start, size_t disks, const Workload& workload) {
  std::vector<ReadPolicy> policies{{}, {"round-robin", 4 * KiB}, {"round-robin", 256 * KiB}};
  for (DevId id = 1; id <= disks; ++id) policies.push_back({"devid", id});
  double best = 0;
  for (const ReadPolicy& policy : policies) {
    Simulator fixed = start;
    fixed.fix_policy(policy);
    best = std::max(best, settled_rate(fixed, workload));
  }
  return best;
}

TEST(Steering, ComesCloseToTheBestFixedPolicyOnEveryPool) {
  const SimulatedDisk slow_ssd{DeviceClass::ssd, 0.002, 32, 500e6};  // fewer events than a fast one
  const SimulatedDisk unlabelled_hdd{DeviceClass::unknown};
  const SimulatedDisk unlabelled_ssd{DeviceClass::unknown, 0.001, 32};
  const std::vector<std::pair<std::vector<SimulatedDisk>, std::vector<Mirror>>> pools{
      {{kHdd, kHdd}, kPair},
      {{slow_ssd, slow_ssd}, kPair},
      {{kHdd, slow_ssd}, kPair},
      {{kSick, kHdd}, kPair},
      {{unlabelled_hdd, unlabelled_ssd}, kPair},
      {{kSick, kHdd, kHdd, kHdd}, kFourWide},
      {{kSick, kHdd, kHdd}, {{{1, 2, 3}, 1}}},
      {{kHdd, kSick, kHdd, kHdd}, {{{1, 2}, 0.5}, {{3, 4}, 0.5}}},
      {{kHdd, kHdd, slow_ssd, slow_ssd}, {{{1, 2}, 0.8}, {{3, 4}, 0.2}}}};
  for (size_t index = 0; index < pools.size(); ++index) {
    for (const Workload workload : {Workload{1}, {4}, {16}, {1, MiB}, {.readers = 8, .thread_stride = 2}}) {
      Simulator steered(pools[index].first, pools[index].second, index);
      const double best = best_fixed_rate(steered, pools[index].first.size(), workload);
      steered.run(workload, 10);
      EXPECT_GE(steered.run(workload, 60), 0.9 * best)
          << "pool " << index << ", " << workload.readers << " readers of " << workload.size << "\n"
          << story(steered);
    }
  }
}

TEST(Steering, LeavesASlowOrStalledDiskWithin3sAndSharesAgainWithin60s) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    const Workload workload{size_t{1} << (seed % 5)};
    const bool stalls = seed % 2 == 0;
    Simulator simulator({kHdd, kHdd}, kPair, seed);
    simulator.run(workload, 20);
    (stalls ? simulator.disk(1).stalled_until : simulator.disk(1).latency) = stalls ? 50 : kSick.latency;
    simulator.run(workload, 3);
    EXPECT_EQ(simulator.offered.current.text(), "devid:2") << seed << "\n" << story(simulator);
    EXPECT_EQ(simulator.watch(1).health(), stalls ? Health::stalled : Health::slow);
    simulator.run(workload, 27);
    simulator.disk(1) = kHdd;
    simulator.run(workload, 60);
    EXPECT_EQ(simulator.offered.current.text(), "pid") << seed;
    EXPECT_EQ(simulator.count("read-policy"), 2U) << story(simulator);
  }
}

// The sample in which it turns slow is part well, so the model may see a gain a moment before the verdict is due.
TEST(Steering, NamesASlowDiskBeforeLeavingIt) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    const Workload workload{size_t{1} << (seed % 3)};
    Simulator simulator({kHdd, kHdd}, kPair, seed);
    simulator.run(workload, 5);
    simulator.disk(1) = kSick;
    simulator.run(workload, 3);
    ASSERT_EQ(simulator.log.size(), 2U) << seed << "\n" << story(simulator);
    EXPECT_EQ(simulator.log.back().event.reason, "avoid") << seed << "\n" << story(simulator);
  }
}

TEST(Steering, DoesNotWaitForAVerdictThatNeedsManyVerySlowReads) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Simulator simulator({kHdd, kHdd}, kPair, seed);
    simulator.run({1}, 5);
    simulator.disk(1).latency = 0.7;
    simulator.run({1}, 4);
    EXPECT_EQ(simulator.offered.current.text(), "devid:2") << seed << "\n" << story(simulator);
    simulator.run({1}, 60);
    EXPECT_EQ(simulator.watch(1).health(), Health::slow) << seed << "\n" << story(simulator);
  }
}

TEST(Steering, FindsASlowDiskThatHasNoQueueLimit) {
  SimulatedDisk delayed = kHdd;
  delayed.slots = 1000;
  Simulator simulator({delayed, delayed}, kPair, 1);
  simulator.run({16}, 10);
  simulator.disk(2).latency *= 10;
  simulator.run({16}, 3);
  EXPECT_EQ(simulator.watch(2).health(), Health::slow);
  EXPECT_EQ(simulator.offered.current.text(), "devid:1");
}

TEST(Steering, ProbesGentlyAndNeverWhileIdle) {
  Simulator simulator({kSick, kHdd}, kPair, 1);
  simulator.run({4}, 10);
  uint64_t before = simulator.counters(1).reads.count;
  simulator.run({4}, 100);
  EXPECT_THAT(simulator.counters(1).reads.count - before, testing::AllOf(testing::Gt(10U), testing::Le(51U)));
  simulator.run({0}, 3);
  before = simulator.counters(1).reads.count;
  simulator.run({0}, kHour);
  EXPECT_EQ(simulator.counters(1).reads.count, before);
  EXPECT_EQ(simulator.watch(1).health(), Health::slow);
}

TEST(Steering, LetsAHealthyHddBesideAnSsdSleep) {
  Simulator simulator({kHdd, kSsd}, kPair, 1);
  simulator.run({.readers = 2, .think_time = 0.01}, 10);
  const uint64_t before = simulator.counters(1).reads.count;
  simulator.run({.readers = 2, .think_time = 0.01}, 600);
  EXPECT_EQ(simulator.counters(1).reads.count, before);
  EXPECT_EQ(simulator.count("health"), 0U);
}

TEST(Steering, GoesBackWhenTheGainDoesNotCome) {
  SimulatedDisk mislabelled{DeviceClass::ssd, 0.0025, 1};
  Simulator simulator({{.latency = 0.008, .slots = 32}, mislabelled}, kPair, 1);
  simulator.run({16}, 120);
  EXPECT_LE(simulator.count("read-policy"), 4U) << story(simulator);
  EXPECT_EQ(simulator.log.at(1).event.reason, "no-gain") << story(simulator);
}

TEST(Steering, SwitchesAtMost12TimesAnHourForAFlapper) {
  for (const Seconds period : {5.0, 20.0, 75.0, 200.0, 1000.0}) {
    Simulator simulator({kHdd, kHdd}, kPair, 1);
    std::optional<Seconds> known;
    while (simulator.now() < 4 * kHour) {
      for (const SimulatedDisk& state : {kSick, kHdd}) {
        simulator.disk(1) = state;
        simulator.run({.readers = 2, .think_time = 0.03}, period);
      }
      if (!known && simulator.watch(1).flaps()) known = simulator.now();
    }
    for (int minute = 0; minute < 240; minute += 5) {
      const Seconds from = known.value_or(0) + minute * kMinute;
      EXPECT_LE(simulator.count("read-policy", from, from + kHour), 12U) << period;
    }
  }
}

TEST(Steering, APausingNvmeIsLeftForTheMomentOnly) {
  Simulator simulator({kHdd, kSsd}, kPair, 1);
  const Workload workload{.readers = 2, .think_time = 0.01};
  simulator.run(workload, 60);
  for (int pause = 0; pause < 10; ++pause) {
    simulator.disk(2).stalled_until = simulator.now() + 5;
    simulator.run(workload, 4);
    if (pause == 0) {
      EXPECT_EQ(simulator.offered.current.text(), "devid:1");
    }
    simulator.run(workload, 300);
    EXPECT_EQ(simulator.offered.current.text(), "devid:2") << story(simulator);
  }
}

TEST(Health, WrappedOrResetCountersAndASuspendGiveNoVerdict) {
  Simulator simulator({kHdd, kHdd}, kPair, 1);
  DiskCounters& counters = simulator.counters(1);
  counters.reads.milliseconds = counters.busy_milliseconds = ~0U - 5000;
  simulator.run({4}, 20);
  EXPECT_NEAR(simulator.watch(1).latency().value_or(0), 0.008, 0.002);
  counters.reads = {};
  simulator.run({4}, 20);
  simulator.suspend(kHour);
  simulator.run({4}, 20);
  EXPECT_EQ(story(simulator), "");
}

TEST(Health, ADiskRecoversBesideSteadyWritesButOnlyWhenItIsWell) {
  for (const size_t readers : {2, 8, 32}) {
    Simulator simulator({kSick, kHdd}, kPair, readers);
    simulator.fix_policy({});
    simulator.run({4}, 10);
    const Workload writing{.readers = readers, .writes = 0.7};
    simulator.run(writing, 600);
    EXPECT_EQ(simulator.count("health"), 1U) << story(simulator);
    simulator.disk(1) = kHdd;
    simulator.run(writing, 60);
    EXPECT_EQ(simulator.watch(1).health(), Health::healthy) << readers;
  }
}

TEST(Health, AStallOfWritesEndsWithoutAnyRead) {
  Simulator simulator({kHdd, kHdd}, kPair, 1);
  const Workload writing{.readers = 2, .writes = 1};
  simulator.run(writing, 10);
  simulator.disk(1).stalled_until = 40;
  simulator.run(writing, 20);
  simulator.disk(1).latency = 2;
  simulator.run(writing, 60);
  EXPECT_EQ(simulator.watch(1).health(), Health::stalled);
  simulator.disk(1) = kHdd;
  simulator.run(writing, 30);
  EXPECT_EQ(simulator.watch(1).health(), Health::healthy);
}

TEST(Health, ALongIntervalDoesNotMakeABusyDiskLookAsleep) {
  HealthWatch watch(DeviceClass::hdd, {});
  DiskCounters counters{.in_flight = 1, .reads_in_flight = 1};
  for (const Seconds now : {10, 20, 30, 40}) {
    counters.reads.count += now < 40 ? 100 : 0;
    watch.take({.own = counters}, now, 30);
    watch.judge({});
  }
  EXPECT_EQ(watch.health(), Health::stalled);
}

TEST(Health, NewErrorsMakeADiskSlow) {
  HealthWatch watch(DeviceClass::hdd, {});
  watch.take({.own = DiskCounters{}, .errors = 7}, 1, 5);
  EXPECT_FALSE(watch.judge({}));
  watch.take({.own = DiskCounters{}, .errors = 9}, 2, 5);
  EXPECT_EQ(watch.judge({}).value_or(Event{}).message, "slow: btrfs counted 2 new errors on it");
}

TEST(Steering, KeepsNoMoreInMemoryAfter720Hours) {
  Simulator simulator({kHdd, kHdd}, kPair, 1);
  size_t after_a_day = 0;
  for (int hour = 0; hour < 720; ++hour) {
    simulator.disk(1) = hour % 2 == 0 ? kSick : kHdd;
    simulator.run({2}, kMinute);
    simulator.run({0}, kHour - kMinute);
    simulator.log.clear();
    if (hour == 23) after_a_day = mallinfo2().uordblks;
  }
  EXPECT_LE(mallinfo2().uordblks, after_a_day + 4 * KiB);
}

// Idle spells with spin-down, bursts, streams, scrubs, writes, cache hits and misses, and the odd hiccup.
TEST(Health, HealthyDisksGetNoVerdictIn1000Hours) {
  const SimulatedDisk laptop{DeviceClass::hdd, 0.016, 1, 70e6, 60, 4, 0, 1e-5};
  const SimulatedDisk nas{DeviceClass::hdd, 0.012, 2, 200e6, 600, 15, 0, 1e-5};
  const std::vector<Workload> workloads{{1},
                                        {32},
                                        {.readers = 1, .size = MiB, .cache_hits = 0.9},
                                        {.readers = 16, .size = 512 * KiB},
                                        {.readers = 8, .writes = 0.7},
                                        {.readers = 8, .think_time = 0.01, .cache_hits = 0.95},
                                        {.readers = 64, .think_time = 3},
                                        {.readers = 1, .think_time = 20}};
  std::mt19937 random(1);
  for (uint64_t seed = 0; seed < 10; ++seed) {
    Simulator simulator({laptop, nas, nas, seed % 5 == 0 ? kSsd : laptop}, kFourWide, seed);
    while (simulator.now() < 100 * kHour) {
      simulator.run(workloads[random() % workloads.size()], real(1 + random() % 60));
      simulator.run({0}, real(random() % 4 == 0 ? random() % 3000 : random() % 10));
    }
    EXPECT_EQ(simulator.count("health"), 0U) << story(simulator).substr(0, 3000);
  }
}

}  // namespace
}  // namespace tierd
