#include "service/event_loop.hpp"

#include <sys/eventfd.h>
#include <systemd/sd-event.h>

#include <csignal>

#include "base/error.hpp"

namespace tierd {
namespace {

constexpr uint64_t kTimerAccuracyUs = 10'000;

void check(int result) {
  if (result < 0) fail_with_errno("cannot set up the event loop", -result);
}

int call(void* handler) noexcept {
  (*static_cast<EventLoop::Handler*>(handler))();
  return 0;
}

}  // namespace

EventLoop::EventLoop(std::function<void(const std::string&)> on_error)
    : on_error_(std::move(on_error)), wakeup_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  sigset_t handled;
  sigemptyset(&handled);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&handled, signal);
  pthread_sigmask(SIG_BLOCK, &handled, nullptr);
  sd_event* raw = nullptr;
  check(sd_event_new(&raw));
  loop_.reset(raw, sd_event_unref);
  sd_event_set_watchdog(raw, 1);
  on_readable(wakeup_.get(), [this] {
    eventfd_t ignored = 0;
    eventfd_read(wakeup_.get(), &ignored);
    std::unique_lock lock(mutex_);
    const auto tasks = std::exchange(posted_, {});
    lock.unlock();
    for (const Handler& task : tasks) run_guarded(task);
  });
}

void EventLoop::run_guarded(const Handler& handler) const noexcept {
  try {
    handler();
  } catch (const std::exception& error) {
    on_error_(error.what());
  } catch (...) {
    on_error_("a handler failed for an unknown reason");
  }
}

EventLoop::Handler* EventLoop::guarded(Handler handler) {
  return &handlers_.emplace_back([this, handler = std::move(handler)] { run_guarded(handler); });
}

void EventLoop::on_signal(int signal, Handler handler) {
  const auto relay = [](sd_event_source*, const signalfd_siginfo*, void* target) { return call(target); };
  check(sd_event_add_signal(loop_.get(), nullptr, signal, relay, guarded(std::move(handler))));
}

void EventLoop::on_readable(int fd, Handler handler) {
  const auto relay = [](sd_event_source*, int, uint32_t, void* target) { return call(target); };
  check(sd_event_add_io(loop_.get(), nullptr, fd, EPOLLIN, relay, guarded(std::move(handler))));
}

void EventLoop::repeat(std::function<Seconds()> handler) {
  const auto timer = std::make_shared<sd_event_source*>();
  const auto relay = [](sd_event_source*, uint64_t, void* target) { return call(target); };
  const auto arm = [timer](Seconds delay) {
    sd_event_source_set_time_relative(*timer, static_cast<uint64_t>(delay * 1e6));
    sd_event_source_set_enabled(*timer, SD_EVENT_ONESHOT);
  };
  Handler* target = guarded([arm, handler = std::move(handler)] {
    arm(1);  // in case the handler throws
    arm(handler());
  });
  check(sd_event_add_time_relative(loop_.get(), timer.get(), CLOCK_MONOTONIC, 0, kTimerAccuracyUs, relay, target));
  sd_event_source_set_floating(*timer, 1);
  sd_event_source_unref(*timer);
}

void EventLoop::post(Handler handler) {
  const std::lock_guard lock(mutex_);
  posted_.push_back(std::move(handler));
  eventfd_write(wakeup_.get(), 1);
}

void EventLoop::run() { check(sd_event_loop(loop_.get())); }

void EventLoop::quit() { sd_event_exit(loop_.get(), 0); }

}  // namespace tierd
