// Preloaded into tierd to make one call go wrong.
//   FAULT_LOG    a file that gets one line per counted call, from every process
//   FAULT_CALLS  the kinds of call to count: resize, balance, ioctl (any other of btrfs), xattr, fallocate, database,
//                lookup (a read of the database), sysfs, dedupe, clone, writeback, link
//   FAULT_AT     which of them, from 1
//   FAULT        fail; hang; kill (every process of that tierd); or wait (until the file FAULT_LOG.go exists)
//   FAULT_CLOCK  seconds to add to the wall clock
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/btrfs.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdarg>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace {

std::string setting(const char* name) {
  const char* value = getenv(name);
  return value == nullptr ? "" : value;
}

pid_t parent_of(pid_t process) {
  std::string skipped;
  pid_t parent = 0;
  std::ifstream("/proc/" + std::to_string(process) + "/stat") >> skipped >> skipped >> skipped >> parent;
  return parent;
}

bool runs_this_program(pid_t process) {
  std::error_code ignored;
  return std::filesystem::equivalent("/proc/self/exe", "/proc/" + std::to_string(process) + "/exe", ignored);
}

// All are stopped first, so that no process sees another die and acts on it.
void kill_every_tierd() {
  std::vector<pid_t> family{getpid()};
  while (runs_this_program(parent_of(family.front()))) family.insert(family.begin(), parent_of(family.front()));
  std::ifstream children("/proc/thread-self/children");
  for (pid_t child = 0; children >> child;) family.push_back(child);
  std::erase(family, getpid());
  for (const int signal : {SIGSTOP, SIGKILL}) {
    for (const pid_t process : family) kill(process, signal);
  }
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
  if (setting("FAULT") == "kill") kill_every_tierd();
  while (setting("FAULT") == "hang") pause();
  while (setting("FAULT") == "wait") {
    if (access((setting("FAULT_LOG") + ".go").c_str(), F_OK) == 0) return false;
    usleep(10'000);
  }
  errno = kind == "database" ? ENOSPC : EIO;
  return true;
}

template <class Function, class... Arguments>
auto unless_faulty(const char* kind, Function* /*type*/, const char* name, Arguments... arguments) {
  return kind != nullptr && should_fail(kind) ? -1 : reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name))(arguments...);
}

bool is_at(int fd, const char* part_of_path) {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(fd), ignored).string().find(part_of_path) !=
         std::string::npos;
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
                     : request == FIDEDUPERANGE                ? "dedupe"
                     : request == FICLONERANGE                 ? "clone"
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

int sync_file_range(int fd, off64_t offset, off64_t count, unsigned int flags) {
  return unless_faulty("writeback", sync_file_range, "sync_file_range", fd, offset, count, flags);
}

int linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) noexcept {
  return unless_faulty("link", linkat, "linkat", from_folder, from, to_folder, to, flags);
}

int clock_gettime(clockid_t clock, timespec* time) noexcept {
  // Not by dlsym(), since the sanitizers ask for the time while they start.
  const auto result = static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  if (const char* ahead = clock == CLOCK_REALTIME ? getenv("FAULT_CLOCK") : nullptr)
    time->tv_sec += strtol(ahead, nullptr, 10);
  return result;
}

// Only SQLite writes this way.
ssize_t pwrite64(int fd, const void* bytes, size_t count, off64_t offset) {
  return unless_faulty("database", pwrite64, "pwrite64", fd, bytes, count, offset);
}

ssize_t pread64(int fd, void* bytes, size_t count, off64_t offset) {
  return unless_faulty(is_at(fd, "tierd.db") ? "lookup" : nullptr, pread64, "pread64", fd, bytes, count, offset);
}

ssize_t write(int fd, const void* bytes, size_t count) {
  return unless_faulty(is_at(fd, "/sys/fs/btrfs/") ? "sysfs" : nullptr, write, "write", fd, bytes, count);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
