#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <random>

#include "disks/timing.hpp"

namespace tierd {
namespace {

using Type = DiskRequest::Type;
constexpr Bytes kCapacity = 8 * TiB;

// Keeps so many requests in flight for 20 s, and returns those completed in a second.
double rate_of(const char* model, size_t depth, const std::function<DiskRequest()>& next) {
  constexpr Seconds kDuration = 20;
  constexpr Seconds kTurnaround = 1e-6;
  const auto disk = disk_timing(model, kCapacity);
  std::vector<DiskTiming::Tag> queued;
  std::multimap<Seconds, bool> wakes;  // true for a completion
  for (size_t index = 0; index < depth; ++index) wakes.emplace(0, true);
  size_t completed = 0;
  while (wakes.begin()->first < kDuration && completed < 200'000) {
    const auto wake = wakes.extract(wakes.begin());
    const Seconds now = wake.key();
    if (wake.mapped()) queued.push_back(disk->submit(next(), now));
    completed += wake.mapped() ? 1 : 0;
    std::erase_if(queued, [&](DiskTiming::Tag tag) {
      const auto done = disk->completion(tag, now);
      if (done) wakes.emplace(*done + kTurnaround, true);
      return done.has_value();
    });
    if (!queued.empty() && !wakes.contains(disk->next_choice())) wakes.emplace(disk->next_choice(), false);
  }
  return real(completed) / wakes.begin()->first;
}

std::function<DiskRequest()> at_random(Type type, Bytes span = kCapacity) {
  return [=, random = std::mt19937_64(1)]() mutable {
    return DiskRequest{type, round_down(random() % span, 4 * KiB), 4 * KiB};
  };
}

std::function<DiskRequest()> in_order(Type type, Bytes offset, Bytes length) {
  return [=]() mutable { return DiskRequest{type, (offset += length) - length, length}; };
}

std::function<DiskRequest()> flushed_after(size_t writes) {
  return [=, count = size_t{0}, write = at_random(Type::write)]() mutable {
    return ++count % (writes + 1) == 0 ? DiskRequest{Type::flush} : write();
  };
}

#define EXPECT_WITHIN_A_TENTH(value, published) EXPECT_NEAR(value, published, (published) / 10.0)

TEST(DiskTiming, AQueueShortensAnHddsSeeks) {
  for (const auto& [depth, published] :
       std::map<size_t, double>{{1, 85}, {2, 88}, {4, 114}, {8, 140}, {16, 168}, {32, 203}})
    EXPECT_WITHIN_A_TENTH(rate_of("7200rpm", depth, at_random(Type::read)), published) << depth;
}

TEST(DiskTiming, NearSeeksCostLittleMoreThanHalfARevolution) {
  EXPECT_WITHIN_A_TENTH(1000 / rate_of("7200rpm", 1, at_random(Type::read, GiB)), 0.6 + 8.33 / 2);
}

TEST(DiskTiming, AnHddStreamsFasterOutsideEvenInShortRequests) {
  for (const Type type : {Type::read, Type::write}) {
    for (const Bytes length : {64 * KiB, MiB}) {
      EXPECT_WITHIN_A_TENTH(rate_of("7200rpm", 1, in_order(type, 0, length)) * real(length), 265e6);
      EXPECT_WITHIN_A_TENTH(rate_of("7200rpm", 4, in_order(type, kCapacity - 8 * GiB, length)) * real(length), 128e6);
    }
  }
}

TEST(DiskTiming, AnHddsCacheTakesWritesAtOnceUntilItIsFull) {
  const auto disk = disk_timing("7200rpm", kCapacity);
  EXPECT_LT(disk->completion(disk->submit({Type::write, TiB, 4 * KiB}, 0), 0).value(), 1e-4);
  EXPECT_WITHIN_A_TENTH(rate_of("7200rpm", 1, at_random(Type::write)), 460);
}

TEST(DiskTiming, AFlushTakesLongerForEachPendingWriteAndNoTimeWithNone) {
  for (const size_t writes : {0U, 1U, 100U}) {
    const auto disk = disk_timing("7200rpm", kCapacity);
    auto next = at_random(Type::write);
    for (size_t index = 0; index < writes; ++index) ASSERT_TRUE(disk->completion(disk->submit(next(), 1), 1)) << index;
    const Seconds taken = disk->completion(disk->submit({Type::flush}, 1), 1).value() - 1;
    EXPECT_NEAR(taken, writes == 0 ? 0 : 0.008 + 0.00009 * real(writes), 1e-4);
  }
}

TEST(DiskTiming, SsdsReadStreamAndFlushAsPublished) {
  EXPECT_WITHIN_A_TENTH(1e6 / rate_of("sata", 1, at_random(Type::read)), 77);
  EXPECT_WITHIN_A_TENTH(1e6 / rate_of("nvme", 1, at_random(Type::read)), 80);
  EXPECT_WITHIN_A_TENTH(rate_of("sata", 4, in_order(Type::read, 0, MiB)) * real(MiB), 560e6);
  EXPECT_WITHIN_A_TENTH(rate_of("nvme", 4, in_order(Type::read, 0, MiB)) * real(MiB), 6800e6);
  EXPECT_WITHIN_A_TENTH(rate_of("sata", 1, flushed_after(1)) / 2, 280);
  EXPECT_GT(rate_of("nvme", 1, flushed_after(1)) / 2, 0.8 * 70'000);
}

}  // namespace
}  // namespace tierd
