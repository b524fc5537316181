#include "service/sleep_monitor.hpp"

#include <fcntl.h>
#include <systemd/sd-bus.h>

namespace tierd {
namespace {

constexpr const char* kService = "org.freedesktop.login1";
constexpr const char* kPath = "/org/freedesktop/login1";
constexpr const char* kInterface = "org.freedesktop.login1.Manager";

}  // namespace

SleepMonitor::SleepMonitor(EventLoop& loop, std::function<void(bool)> on_change)
    : loop_(loop), on_change_(std::move(on_change)) {
  sd_bus* raw = nullptr;
  if (sd_bus_open_system(&raw) < 0) return;
  bus_.reset(raw, sd_bus_close_unref);
  sd_bus_attach_event(raw, loop.native(), 0);
  const auto on_signal = [](sd_bus_message* message, void* target, sd_bus_error*) noexcept {
    auto& self = *static_cast<SleepMonitor*>(target);
    int begins = 0;
    if (sd_bus_message_read(message, "b", &begins) < 0) return 0;
    self.going_down_ = begins != 0;
    if (!self.going_down_) self.ask_for_delay();
    self.loop_.run_guarded([&] { self.on_change_(self.going_down_); });
    return 0;
  };
  for (const char* signal : {"PrepareForSleep", "PrepareForShutdown"}) {
    sd_bus_match_signal_async(raw, nullptr, kService, kPath, kInterface, signal, on_signal, nullptr, this);
  }
  ask_for_delay();
}

void SleepMonitor::ask_for_delay() {
  const auto on_reply = [](sd_bus_message* reply, void* target, sd_bus_error*) noexcept {
    int fd = -1;
    if (sd_bus_message_is_method_error(reply, nullptr) == 0 && sd_bus_message_read(reply, "h", &fd) >= 0) {
      static_cast<SleepMonitor*>(target)->delay_ = Fd(fcntl(fd, F_DUPFD_CLOEXEC, 3));
    }
    return 0;
  };
  sd_bus_call_method_async(bus_.get(), nullptr, kService, kPath, kInterface, "Inhibit", on_reply, this, "ssss",
                           "sleep:shutdown", "tierd", "Ending a move of btrfs chunks", "delay");
}

}  // namespace tierd
