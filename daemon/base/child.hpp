// A child process in a session of its own, with its standard input and output on pipes.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/fd.hpp"
#include "policies/units.hpp"

namespace tierd {

class Child {
 public:
  explicit Child(const std::vector<std::string>& command);
  ~Child();  // kills it if it still runs

  bool send(std::string_view text);
  void close_input() { input_.close(); }

  // Waits for more output. False once there will be none.
  bool read_for(Seconds timeout);
  const std::string& output() const { return received_; }

  int wait();  // the exit code
  void kill();

 private:
  struct Process;
  std::unique_ptr<Process> process_;
  Fd input_;
  Fd output_;
  std::string received_;
};

std::string own_executable();

}  // namespace tierd
