#include "base/parallel.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sched.h>

#include <atomic>
#include <thread>
#include <vector>

#include "base/error.hpp"

namespace tierd {
namespace {

TEST(Parallel, CallsWithEachIndexOnce) {
  for (const size_t count : {0, 1, 31, 32, 33, 5000}) {
    std::vector<int> calls(count);
    for_each_index(count, [&](size_t index) { ++calls.at(index); });
    EXPECT_EQ(calls, std::vector<int>(count, 1));
  }
}

TEST(Parallel, MakesFewCallsOnTheCallersThreadBeforeTheOtherWork) {
  std::vector<std::thread::id> threads(31);
  const auto note_thread = [&](size_t index) { threads[index] = std::this_thread::get_id(); };
  std::vector<std::thread::id> by_then;
  for_each_index(threads.size(), note_thread, [&] { by_then = threads; });
  EXPECT_EQ(by_then, std::vector(threads.size(), std::this_thread::get_id()));
}

TEST(Parallel, LeavesTheCallerAllItsCores) {
  cpu_set_t before{};
  cpu_set_t after{};
  ASSERT_EQ(sched_getaffinity(0, sizeof before, &before), 0);
  for (int round = 0; round < 200; ++round) for_each_index(64, [](size_t) {});
  ASSERT_EQ(sched_getaffinity(0, sizeof after, &after), 0);
  EXPECT_TRUE(CPU_EQUAL(&before, &after));
}

TEST(Parallel, DoesTheOtherWorkOnceOnTheCallersThread) {
  for (const size_t count : {0, 5000}) {
    std::vector<std::thread::id> threads;
    const auto meanwhile = [&] { threads.push_back(std::this_thread::get_id()); };
    const auto nothing = [](size_t) {};
    for_each_index(count, nothing, meanwhile);
    EXPECT_THAT(threads, testing::ElementsAre(std::this_thread::get_id()));
  }
}

TEST(Parallel, ThrowsWhatAnyCallThrewOnceNoneRuns) {
  constexpr size_t kCount = 64;
  for (size_t failing = 0; failing <= kCount; ++failing) {
    std::atomic<int> running = 0;
    const auto work = [&](size_t index) {
      if (index == failing) throw Error("failed");
      ++running;
      std::this_thread::sleep_for(std::chrono::microseconds(10));
      --running;
    };
    EXPECT_THROW(for_each_index(kCount, work, [&] { work(kCount); }), Error) << failing;
    EXPECT_EQ(running, 0);
  }
}

}  // namespace
}  // namespace tierd
