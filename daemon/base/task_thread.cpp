#include "base/task_thread.hpp"

#include <utility>

namespace tierd {
namespace {
constexpr size_t kLongestQueue = 2000;
}

TaskThread::~TaskThread() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void TaskThread::post(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  if (tasks_.size() >= kLongestQueue) {
    ++dropped_;
    return;
  }
  tasks_.push_back(std::move(task));
  changed_.notify_one();
}

void TaskThread::work() {
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closing_ || !tasks_.empty(); });
    if (tasks_.empty()) return;
    const auto task = std::move(tasks_.front());
    tasks_.pop_front();
    const size_t dropped = std::exchange(dropped_, 0);
    lock.unlock();
    if (dropped > 0) tell_of_loss_(dropped);
    task();
  }
}

}  // namespace tierd
