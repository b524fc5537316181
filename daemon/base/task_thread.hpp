// Runs tasks in order on a thread of its own, so that whoever posts them never waits.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace tierd {

class TaskThread {
 public:
  // Once too many tasks are waiting, new ones are dropped. `tell_of_loss` gets their number when the thread goes on.
  explicit TaskThread(std::function<void(size_t dropped)> tell_of_loss)
      : tell_of_loss_(std::move(tell_of_loss)), thread_([this] { work(); }) {}
  ~TaskThread();  // finishes what was posted

  // Tasks must not throw.
  void post(std::function<void()> task);

 private:
  void work();

  std::function<void(size_t)> tell_of_loss_;
  std::mutex mutex_;
  size_t dropped_ = 0;
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace tierd
