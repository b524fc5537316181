#include "btrfs/undo_xattr.hpp"

#include <sys/xattr.h>

#include "btrfs/handles.hpp"

namespace tierd {

std::optional<std::string> read_undo_xattr(const Btrfs& btrfs, const char* attribute) {
  std::string text(64 * KiB, '\0');
  const Fd top = open_top_level(btrfs);
  const ssize_t length = fgetxattr(top.get(), attribute, text.data(), text.size());
  if (length >= 0) return text.substr(0, static_cast<size_t>(length));
  if (errno != ENODATA) fail_with_errno("cannot read the undo record on the filesystem");
  return std::nullopt;
}

void write_undo_xattr(const Btrfs& btrfs, const std::string& text, const char* attribute) {
  const Fd top = open_top_level(btrfs);
  if (fsetxattr(top.get(), attribute, text.data(), text.size(), 0) != 0) {
    fail_with_errno("cannot write the undo record on the filesystem's top-level subvolume");
  }
}

void remove_undo_xattr(const Btrfs& btrfs, const char* attribute) {
  const Fd top = open_top_level(btrfs);
  if (fremovexattr(top.get(), attribute) != 0 && errno != ENODATA) {
    fail_with_errno("cannot remove the undo record from the filesystem");
  }
}

}  // namespace tierd
