#include "host/lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>

#include "base/error.hpp"

namespace tierd {
namespace {

std::string path_of(const std::string& uuid, Lock::Purpose purpose) {
  constexpr std::array names{"acting", "waiting", "pausing", "steering"};
  return std::string(kLockFolder) + "/" + uuid + "." + names.at(static_cast<size_t>(purpose));
}

}  // namespace

std::optional<Lock> Lock::try_take(const std::string& uuid, Purpose purpose) {
  mkdir(kLockFolder, 0700);
  const std::string path = path_of(uuid, purpose);
  Fd file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file) fail_with_errno("cannot open " + path);
  struct flock whole = {.l_type = F_WRLCK};
  if (fcntl(file.get(), F_OFD_SETLK, &whole) == 0) return Lock(std::move(file));
  if (errno != EAGAIN && errno != EACCES) fail_with_errno("cannot lock " + path);
  return std::nullopt;
}

bool Lock::is_taken(const std::string& uuid, Purpose purpose) {
  const Fd file(open(path_of(uuid, purpose).c_str(), O_RDONLY | O_CLOEXEC));
  struct flock whole = {.l_type = F_WRLCK};
  return file && fcntl(file.get(), F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
}

// The file is made if need be, since the first job after a boot may start during a move.
MaintenanceLock::MaintenanceLock(const std::string& uuid)
    : file_(open(("/run/btrfs-maintenance-running." + uuid).c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600)),
      held_by_another_(file_ && flock(file_.get(), LOCK_EX | LOCK_NB) != 0) {}

}  // namespace tierd
