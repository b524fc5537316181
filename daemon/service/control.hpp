// The socket through which commands talk to the daemon: one line of request, one answer.
#pragma once

#include <sys/socket.h>

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "base/fd.hpp"
#include "policies/core/units.hpp"

namespace tierd {

class ControlServer {
 public:
  using Answerer = std::function<std::string(const std::string& request, const ucred& caller)>;

  // Throws if another daemon uses this runtime folder. `answer` is called on the server's own thread.
  ControlServer(const std::string& runtime_dir, Answerer answer);
  ~ControlServer();

 private:
  struct Client {
    Fd socket;
    Seconds deadline = 0;
    ucred peer{};
    std::string text;  // the request so far, and then what is left of the answer
    bool answered = false;
  };
  void serve();
  bool serve_a_little(Client& client);  // false once it is done with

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
