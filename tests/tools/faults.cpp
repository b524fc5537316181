// Preloaded into tierd to make one call go wrong.
//   FAULT_LOG    a file that gets one line per counted call, from every process
//   FAULT_CALLS  the kinds of call to count: resize, balance, ioctl (any other of btrfs), xattr, fallocate, database,
//                sysfs
//   FAULT_AT     which of them, from 1
//   FAULT        fail, hang, or kill (the process that makes the call, and its mover or the mover's parent)
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/btrfs.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdarg>
#include <cstring>
#include <fstream>
#include <string>

namespace {

std::string setting(const char* name) {
  const char* value = getenv(name);
  return value == nullptr ? "" : value;
}

void kill_every_tierd(bool from_mover) {
  std::ifstream children("/proc/thread-self/children");
  for (pid_t child = 0; children >> child;) kill(child, SIGKILL);
  // Stopped first, so that neither sees the other die.
  if (from_mover) kill(getppid(), SIGSTOP), kill(getppid(), SIGKILL);
  raise(SIGKILL);
}

bool should_fail(const std::string& kind) {
  if (setting("FAULT_CALLS").find(kind) == std::string::npos) return false;
  constexpr size_t kLineLength = 16;
  std::string line = kind;
  line.resize(kLineLength - 1, ' ');
  FILE* log = fopen(setting("FAULT_LOG").c_str(), "ae");
  if (log == nullptr) abort();
  fprintf(log, "%s\n", line.c_str());
  fflush(log);
  const size_t number = static_cast<size_t>(ftell(log)) / kLineLength;
  fclose(log);
  if (std::to_string(number) != setting("FAULT_AT")) return false;
  if (setting("FAULT") == "kill") kill_every_tierd(kind == "balance");
  while (setting("FAULT") == "hang") pause();
  errno = kind == "database" ? ENOSPC : EIO;
  return true;
}

template <class Function, class... Arguments>
auto unless_faulty(const char* kind, Function* /*type*/, const char* name, Arguments... arguments) {
  return kind != nullptr && should_fail(kind) ? -1 : reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name))(arguments...);
}

bool is_in_sysfs(int fd) {
  std::array<char, 14> start{};
  const ssize_t length = readlink(("/proc/self/fd/" + std::to_string(fd)).c_str(), start.data(), start.size());
  return length > 0 && std::string_view(start.data(), static_cast<size_t>(length)) == "/sys/fs/btrfs/";
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved ones
int ioctl(int fd, unsigned long request, ...) noexcept {
  va_list rest;
  va_start(rest, request);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  const char* kind = request == BTRFS_IOC_RESIZE               ? "resize"
                     : request == BTRFS_IOC_BALANCE_V2         ? "balance"
                     : _IOC_TYPE(request) == BTRFS_IOCTL_MAGIC ? "ioctl"
                                                               : nullptr;
  return unless_faulty(kind, ioctl, "ioctl", fd, request, argument);
}

int fsetxattr(int fd, const char* name, const void* value, size_t size, int flags) noexcept {
  return unless_faulty("xattr", fsetxattr, "fsetxattr", fd, name, value, size, flags);
}

int fremovexattr(int fd, const char* name) noexcept {
  return unless_faulty("xattr", fremovexattr, "fremovexattr", fd, name);
}

int fallocate(int fd, int mode, off_t offset, off_t length) {
  return unless_faulty("fallocate", fallocate, "fallocate", fd, mode, offset, length);
}

// Only SQLite writes this way.
ssize_t pwrite64(int fd, const void* bytes, size_t count, off64_t offset) {
  return unless_faulty("database", pwrite64, "pwrite64", fd, bytes, count, offset);
}

ssize_t write(int fd, const void* bytes, size_t count) {
  return unless_faulty(is_in_sysfs(fd) ? "sysfs" : nullptr, write, "write", fd, bytes, count);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
