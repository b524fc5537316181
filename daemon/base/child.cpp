#include "base/child.hpp"

#include <fcntl.h>
#include <poll.h>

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
#include <boost/process/v1/group.hpp>
#include <boost/process/v1/io.hpp>
#include <boost/process/v1/pipe.hpp>
namespace process = boost::process::v1;
#else
#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/extend.hpp>
#include <boost/process/group.hpp>
#include <boost/process/io.hpp>
#include <boost/process/pipe.hpp>
namespace process = boost::process;
#endif

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/files.hpp"

namespace tierd {
namespace {

constexpr Bytes kOutputLimit = 64 * MiB;

// Boost's own would be inherited by every other child, and a guard would then miss its parent's death.
process::pipe private_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_with_errno("cannot make a pipe");
  return process::pipe(ends[0], ends[1]);  // NOLINT(modernize-return-braced-init-list): it is explicit
}

}  // namespace

struct Child::Process {
  process::pipe input = private_pipe();
  process::pipe output = private_pipe();
  process::group group;
  process::child child;
};

Child::Child(const std::vector<std::string>& command, int to_pass_on) : process_(std::make_unique<Process>()) {
  const auto own_session = [](auto& /*executor*/) { setsid(); };
  const auto prepare = [&](auto& /*executor*/) {
    if (to_pass_on >= 0) fcntl(dup2(to_pass_on, kPassedDescriptor), F_SETFD, 0);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    signal(SIGPIPE, SIG_DFL);
  };
  try {
    process_->child = process::child(
        process::extend::on_exec_setup = own_session, process_->group, process::exe = command.front(),
        process::args = std::vector(command.begin() + 1, command.end()),
        process::std_in<process_->input, process::std_out> process_->output, process::extend::on_exec_setup = prepare);
  } catch (const std::system_error& error) {
    throw Error("cannot start " + command.front() + ": " + error.code().message());
  }
}

Child::~Child() {
  if (!process_) return;
  std::error_code ignored;
  if (process_->child.running(ignored)) process_->group.terminate(ignored);
  process_->child.wait(ignored);
}

bool Child::send(std::string_view text) { return write_all(process_->input.native_sink(), text); }

void Child::close_input() { process_->input.close(); }

bool Child::read_for(Seconds timeout) {
  pollfd ready{.fd = process_->output.native_source(), .events = POLLIN};
  if (poll(&ready, 1, static_cast<int>(std::max(timeout, 0.0) * 1000)) <= 0) return true;
  std::array<char, 64 * KiB> buffer{};
  const int count = process_->output.read(buffer.data(), buffer.size());
  if (received_.size() < kOutputLimit) received_.append(buffer.data(), static_cast<size_t>(count));
  return count != 0;
}

pid_t Child::pid() const { return process_->child.id(); }

std::optional<int> Child::exit_code() {
  std::error_code ignored;
  if (process_->child.running(ignored)) return std::nullopt;
  // What it left running in the background is its own affair.
  process_->group.detach();
  return process_->child.exit_code();
}

void Child::detach() {
  process_->input.close();
  process_->output.close();
  process_->group.detach();
  std::thread([process = std::move(process_)] {
    std::error_code ignored;
    process->child.wait(ignored);
  }).detach();
}

ProgramResult run_program(const std::vector<std::string>& command, const std::string& input, Seconds limit,
                          const std::function<bool()>& give_up) try {
  constexpr Seconds kPoll = 0.02;
  Child child(command);
  child.send(input.substr(0, 60 * KiB));  // what a pipe holds, should it never be read
  child.close_input();
  std::optional<int> code;
  for (const Seconds deadline = uptime() + limit; !(code = child.exit_code());) {
    if (uptime() > deadline || give_up())
      return {child.output(), "was killed, as it had not ended within its limit of " + duration_text(limit)};
    if (!child.read_for(kPoll)) sleep_for(kPoll);
  }
  child.read_for(0);
  return {child.output(), code == 0 ? "" : "exited with " + std::to_string(*code)};
} catch (const Error& error) {
  return {"", error.what()};
}

}  // namespace tierd
