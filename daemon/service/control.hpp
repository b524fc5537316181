// The socket through which commands talk to the daemon: one line of request, one answer.
#pragma once

#include <sys/socket.h>

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "base/fd.hpp"

namespace tierd {

class ControlServer {
 public:
  using Answerer = std::function<std::string(const std::string& request, const ucred& caller)>;

  // Throws if another daemon uses this runtime folder. `answer` is called on the server's own thread.
  ControlServer(const std::string& runtime_dir, Answerer answer);
  ~ControlServer();

 private:
  void serve();

  Fd directory_;
  Fd lock_;
  Fd listener_;
  Answerer answer_;
  std::atomic<bool> closing_ = false;
  std::thread thread_;
};

// Empty if no daemon runs.
std::optional<std::string> ask_daemon(const std::string& runtime_dir, const std::string& request);

}  // namespace tierd
