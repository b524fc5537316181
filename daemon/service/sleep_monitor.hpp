// Hears from logind before a suspend or shutdown, and holds it up until the moves have ended. Without logind it does
// nothing.
#pragma once

#include "service/event_loop.hpp"

struct sd_bus;

namespace tierd {

class SleepMonitor {
 public:
  SleepMonitor(EventLoop& loop, std::function<void(bool going_down)> on_change);

  bool going_down() const { return going_down_; }
  void let_it_proceed() { delay_.close(); }

 private:
  void ask_for_delay();

  EventLoop& loop_;
  std::function<void(bool)> on_change_;
  std::shared_ptr<sd_bus> bus_;
  Fd delay_;
  bool going_down_ = false;
};

}  // namespace tierd
