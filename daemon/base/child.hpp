// A child process in a session of its own, with its standard input and output on pipes.
#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "policies/core/units.hpp"

namespace tierd {

inline constexpr int kPassedDescriptor = 3;

class Child {
 public:
  // A descriptor to pass on becomes the child's kPassedDescriptor.
  explicit Child(const std::vector<std::string>& command, int to_pass_on = -1);
  ~Child();  // kills it if it still runs

  bool send(std::string_view text);
  void close_input();

  // Waits for more output. False once there will be none.
  bool read_for(Seconds timeout);
  const std::string& output() const { return received_; }

  pid_t pid() const;
  std::optional<int> exit_code();  // once it has ended
  void detach();                   // closes its pipes, and lets it run on

 private:
  struct Process;
  std::unique_ptr<Process> process_;
  std::string received_;
};

struct ProgramResult {
  std::string output;
  std::string failure;  // empty if it exited with 0
};
// Kills it at the time limit, or once `give_up` says so.
ProgramResult run_program(const std::vector<std::string>& command, const std::string& input, Seconds limit,
                          const std::function<bool()>& give_up);

}  // namespace tierd
