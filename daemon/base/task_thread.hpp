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
  TaskThread() : thread_([this] { work(); }) {}
  ~TaskThread();  // finishes what was posted

  // False if so many tasks are waiting that this one was dropped. Tasks must not throw.
  bool post(std::function<void()> task);

 private:
  void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace tierd
