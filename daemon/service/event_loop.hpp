// The daemon's main thread: sd-event, which needs no running systemd.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "base/fd.hpp"
#include "policies/core/units.hpp"

struct sd_event;
struct sd_event_source;

namespace tierd {

class EventLoop {
 public:
  using Handler = std::function<void()>;

  // Blocks the signals that the daemon handles, so it must exist before any thread does.
  explicit EventLoop(std::function<void(const std::string&)> on_error);

  void on_signal(int signal, Handler handler);
  void on_readable(int fd, Handler handler);
  // The handler returns the time until its next call.
  void repeat(std::function<Seconds()> handler);
  void post(Handler handler);  // from any thread

  // For a callback from C, which no exception may cross.
  void run_guarded(const Handler& handler) const noexcept;

  sd_event* native() const { return loop_.get(); }
  void run();
  void quit();

 private:
  Handler* guarded(Handler handler);

  std::function<void(const std::string&)> on_error_;
  std::shared_ptr<sd_event> loop_;
  std::list<Handler> handlers_;
  Fd wakeup_;
  std::mutex mutex_;
  std::vector<Handler> posted_;
};

}  // namespace tierd
