#include "kernel/file_walk.hpp"

#include <dirent.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <memory>
#include <set>

#include "base/error.hpp"
#include "kernel/file_tree.hpp"
#include "kernel/open_files.hpp"

namespace tierd {
namespace {

Fd open_quietly(int parent, const char* name, uint64_t resolve) {
  open_how how{.flags = O_RDONLY | O_DIRECTORY | O_NOATIME | O_CLOEXEC, .resolve = resolve};
  return Fd(static_cast<int>(syscall(SYS_openat2, parent, name, &how, sizeof how)));
}

std::vector<std::string> names_in(const Fd& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(fdopendir(dup(folder.get())), closedir);
  if (!stream) fail_with_errno("cannot list a folder");
  std::vector<std::string> names;
  while (const dirent* entry = readdir(stream.get())) {
    if (const std::string_view name = entry->d_name; name != "." && name != "..") names.emplace_back(name);
  }
  return names;
}

class Walk {
 public:
  explicit Walk(const FileVisitor& visit) : visit_(visit) {}

  // What is deleted or replaced meanwhile is passed over.
  void enter(int parent, const char* name, size_t depth = 0) {
    struct statx status {};
    if (statx(parent, name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT, STATX_BASIC_STATS, &status) != 0) {
      if (errno == ENOENT) return;
      fail_with_errno(std::string("cannot look at ") + name);
    }
    if (S_ISREG(status.stx_mode) && (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) == 0 &&
        (status.stx_nlink == 1 || linked_.emplace(status.stx_dev_minor, status.stx_ino).second))
      visit_(file_id_of(parent, status.stx_ino), status.stx_size);
    if (!S_ISDIR(status.stx_mode)) return;
    if (depth > kDeepest) throw Error("folders are nested over " + std::to_string(kDeepest) + " deep");
    const Fd folder = open_quietly(parent, name, RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV);
    if (!folder && (errno == EXDEV || errno == ENOENT || errno == ENOTDIR || errno == ELOOP)) return;
    if (!folder) fail_with_errno(std::string("cannot open ") + name);
    for (const std::string& entry : names_in(folder)) enter(folder.get(), entry.c_str(), depth + 1);
  }

 private:
  static constexpr size_t kDeepest = 900;  // each level holds a descriptor

  const FileVisitor& visit_;
  std::set<std::pair<uint32_t, uint64_t>> linked_;
};

}  // namespace

void walk_files(const std::string& path, const FileVisitor& visit) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) fail_with_errno("cannot look at " + path);
  if (S_ISREG(status.st_mode)) {
    // It may be a mount of its own, and then its folder says nothing about it.
    const auto file = file_id_at(path);
    if (!file) fail_with_errno("cannot look at " + path);
    visit(*file, static_cast<Bytes>(status.st_size));
  }
  if (!S_ISDIR(status.st_mode)) return;
  const Fd folder = open_quietly(AT_FDCWD, path.c_str(), RESOLVE_NO_SYMLINKS);
  if (!folder) fail_with_errno("cannot open " + path);
  Walk(visit).enter(folder.get(), ".");
}

}  // namespace tierd
