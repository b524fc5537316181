#include "btrfs/balance_process.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

namespace tierd {

BalanceProcess::BalanceProcess(const Btrfs& btrfs, Bytes chunk, Kind kind) {
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) fail_with_errno("cannot start a balance");
  if (pid_ > 0) {
    ended_ = Fd(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)));
    return;
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Whoever reads the parent's output must see it end with the parent.
  close(STDOUT_FILENO);
  _exit(getppid() == parent ? btrfs.balance_chunk(chunk, kind) : EINTR);
}

BalanceProcess::~BalanceProcess() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

std::optional<int> BalanceProcess::result(Seconds timeout) {
  pollfd ended{.fd = ended_.get(), .events = POLLIN};
  poll(&ended, 1, static_cast<int>(timeout * 1000));
  int status = 0;
  if (waitpid(pid_, &status, WNOHANG | WUNTRACED) == 0) return std::nullopt;
  if (!WIFSTOPPED(status)) pid_ = 0;
  return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}

}  // namespace tierd
