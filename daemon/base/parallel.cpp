#include "base/parallel.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <list>
#include <mutex>
#include <thread>

namespace tierd {
namespace {

// Starting a thread takes about as long as looking at a few devices in sysfs, and costs the daemon a heap of its own.
constexpr size_t kLeastCallsPerThread = 16;

// Of those that this thread may use, all but the one that it is on.
cpu_set_t other_cores() {
  cpu_set_t cores{};
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) CPU_CLR(sched_getcpu(), &cores);
  return cores;
}

// Runs a task on the given cores, and waits for its end when destroyed.
class Helper {
 public:
  Helper(const std::function<void()>& work, const cpu_set_t& cores) : task_(work), outcome_(task_.get_future()) {
    const std::scoped_lock placing(placing_);
    thread_ = std::jthread([this] {
      task_();
      // For a thread that has ended, glibc would set the caller's cores instead.
      const std::scoped_lock placed(placing_);
    });
    // A scheduler may leave a new thread on its parent's core for longer than all the work takes.
    pthread_setaffinity_np(thread_.native_handle(), sizeof cores, &cores);
  }

  void finish() { outcome_.get(); }

 private:
  std::packaged_task<void()> task_;
  std::future<void> outcome_;
  std::mutex placing_;
  std::jthread thread_;
};

}  // namespace

void for_each_index(size_t count, const std::function<void(size_t)>& work, const std::function<void()>& meanwhile) {
  std::atomic<size_t> next = 0;
  const auto take_turns = [&] {
    for (size_t index = next++; index < count; index = next++) work(index);
  };
  const cpu_set_t cores = other_cores();
  const size_t threads = std::min<size_t>(count / kLeastCallsPerThread, CPU_COUNT(&cores) + 1);
  std::list<Helper> helpers;
  try {
    while (helpers.size() + 1 < threads) helpers.emplace_back(take_turns, cores);
  } catch (const std::system_error&) {
    // A thread that the system refuses leaves its share to the others.
  }
  if (helpers.empty()) take_turns();
  if (meanwhile) meanwhile();
  take_turns();
  for (Helper& helper : helpers) helper.finish();
}

}  // namespace tierd
