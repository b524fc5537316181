#include "kernel/lock.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "base/error.hpp"
#include "kernel/sysfs.hpp"

namespace tierd {
namespace {

Fd locked(const std::string& uuid, Lock::Purpose purpose, int mode) {
  constexpr std::array files{"allocation", "devinfo", "features", "devices"};
  const std::string path = Sysfs(uuid).path(files.at(static_cast<size_t>(purpose)));
  Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail_with_errno("cannot open " + path);
  if (flock(file.get(), mode | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) fail_with_errno("cannot lock " + path);
  return {};
}

}  // namespace

std::optional<Lock> Lock::try_take(const std::string& uuid, Purpose purpose) {
  Fd file = locked(uuid, purpose, LOCK_EX);
  return file ? std::optional(Lock(std::move(file))) : std::nullopt;
}

bool Lock::is_taken(const std::string& uuid, Purpose purpose) { return !locked(uuid, purpose, LOCK_SH); }

}  // namespace tierd
