#include "base/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

// Boost 1.74's headers use these without including them.
#include <algorithm>
#include <csignal>
#include <thread>
#include <utility>
#if __has_include(<boost/process/v1/child.hpp>)
#include <boost/process/v1/args.hpp>
#include <boost/process/v1/child.hpp>
#include <boost/process/v1/exe.hpp>
#include <boost/process/v1/extend.hpp>
namespace process = boost::process::v1;
#else
#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/extend.hpp>
namespace process = boost::process;
#endif

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/files.hpp"

namespace tierd {
namespace {

constexpr Bytes kOutputLimit = 64 * MiB;

struct Pipe {
  Fd read_end;
  Fd write_end;
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_with_errno("cannot make a pipe");
    read_end = Fd(ends[0]);
    write_end = Fd(ends[1]);
  }
};

}  // namespace

struct Child::Process {
  process::child child;
  bool reaped = false;
};

Child::Child(const std::vector<std::string>& command, int to_pass_on) : process_(std::make_unique<Process>()) {
  Pipe input;
  Pipe output;
  const auto prepare = [&](auto& /*executor*/) {
    setsid();
    dup2(input.read_end.get(), STDIN_FILENO);
    dup2(output.write_end.get(), STDOUT_FILENO);
    if (to_pass_on >= 0) fcntl(dup2(to_pass_on, kPassedDescriptor), F_SETFD, 0);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    signal(SIGPIPE, SIG_DFL);
  };
  try {
    process_->child =
        process::child(process::exe = command.front(), process::args = std::vector(command.begin() + 1, command.end()),
                       process::extend::on_exec_setup = prepare);
  } catch (const std::system_error& error) {
    throw Error("cannot start " + command.front() + ": " + error.code().message());
  }
  input_ = std::move(input.write_end);
  output_ = std::move(output.read_end);
}

Child::~Child() { kill(); }

bool Child::send(std::string_view text) { return write_all(input_.get(), text); }

bool Child::read_for(Seconds timeout) {
  pollfd ready{.fd = output_.get(), .events = POLLIN};
  if (poll(&ready, 1, static_cast<int>(std::max(timeout, 0.0) * 1000)) <= 0) return true;
  std::array<char, 64 * KiB> buffer{};
  const ssize_t count = read(output_.get(), buffer.data(), buffer.size());
  if (count > 0 && received_.size() < kOutputLimit) received_.append(buffer.data(), static_cast<size_t>(count));
  return count != 0;
}

pid_t Child::pid() const { return process_->child.id(); }

bool Child::running() {
  siginfo_t state{};
  return waitid(P_PID, process_->child.id(), &state, WEXITED | WNOHANG | WNOWAIT) == 0 && state.si_pid == 0;
}

int Child::wait() {
  std::error_code ignored;
  if (!std::exchange(process_->reaped, true)) process_->child.wait(ignored);
  return process_->child.exit_code();
}

void Child::kill() {
  if (!process_->reaped) ::kill(-process_->child.id(), SIGKILL);
  wait();
}

void Child::detach() {
  input_.close();
  output_.close();
  if (std::exchange(process_->reaped, true)) return;
  process_->child.detach();
  std::thread([id = pid()] { waitpid(id, nullptr, 0); }).detach();
}

ProgramResult run_program(const std::vector<std::string>& command, const std::string& input, Seconds limit,
                          const std::function<bool()>& give_up) try {
  constexpr Seconds kPoll = 0.02;
  Child child(command);
  child.send(input.substr(0, 60 * KiB));  // what a pipe holds, should it never be read
  child.close_input();
  for (const Seconds deadline = uptime() + limit; child.running();) {
    if (uptime() > deadline || give_up())
      return {child.output(), "was killed, as it had not ended within its limit of " + duration_text(limit)};
    if (!child.read_for(kPoll)) sleep_for(kPoll);
  }
  child.read_for(0);
  const int code = child.wait();
  return {child.output(), code == 0 ? "" : "exited with " + std::to_string(code)};
} catch (const Error& error) {
  return {"", error.what()};
}

}  // namespace tierd
