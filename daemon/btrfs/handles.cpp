#include "btrfs/handles.hpp"

#include <btrfsutil.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>

#include <cstring>

#include "base/files.hpp"
#include "base/text.hpp"

namespace tierd {

Fd open_by_number(const Btrfs& btrfs, FileId file, const Inode& inode, int flags) {
  // A file handle as btrfs gives them to NFS. The generation keeps it from meaning a later file with that number.
  constexpr int kHandleWithoutParent = 0x4d;
  const struct [[gnu::packed]] {
    uint64_t inode;
    uint64_t subvolume;
    uint32_t generation;
  } wanted{file.inode, file.subvolume, static_cast<uint32_t>(inode.generation)};
  std::array<uint32_t, (sizeof(file_handle) + sizeof wanted) / sizeof(uint32_t)> memory{sizeof wanted,
                                                                                        kHandleWithoutParent};
  std::memcpy(&memory[2], &wanted, sizeof wanted);
  return Fd(
      open_by_handle_at(btrfs.fd(), reinterpret_cast<file_handle*>(memory.data()), flags | O_CLOEXEC | O_LARGEFILE));
}

Fd open_top_level(const Btrfs& btrfs) {
  const FileId root{kTopLevelSubvolume, kRootFolderInode};
  Fd top = open_by_number(btrfs, root, FileTree(btrfs).inode(root).value_or(Inode{}), O_RDONLY | O_DIRECTORY);
  if (!top) fail_with_errno("cannot open the top-level subvolume");
  return top;
}

TopLevel why_not_writable(int folder) {
  bool read_only = false;
  if (btrfs_util_get_subvolume_read_only_fd(folder, &read_only) == BTRFS_UTIL_OK && read_only)
    return TopLevel::read_only;
  int flags = 0;
  if (ioctl(folder, FS_IOC_GETFLAGS, &flags) == 0 && (flags & (FS_IMMUTABLE_FL | FS_APPEND_FL)) != 0)
    return TopLevel::immutable;
  // Root is refused only where the mount has no mapping for the folder's owner.
  return faccessat(folder, ".", W_OK, 0) != 0 && errno == EACCES ? TopLevel::idmapped : TopLevel::writable;
}

std::set<uint64_t> leased_inodes(const Btrfs& btrfs) {
  const std::string own = fmt::format("{:02x}:{:02x}:", major(btrfs.number()), minor(btrfs.number()));
  std::set<uint64_t> inodes;
  // As in "1: LEASE ACTIVE WRITE 42 00:2d:257 0 EOF". A read lease lets others read.
  for (const std::string& line : split(read_file("/proc/locks").value_or(""), '\n')) {
    const auto fields = words(line);
    if (fields.size() < 6 || (fields[1] != "LEASE" && fields[1] != "DELEG") || !fields[5].starts_with(own)) continue;
    if (fields[2] != "ACTIVE" || fields[3] != "READ")
      inodes.insert(parse_number(split(fields[5], ':').back()).value_or(0));
  }
  return inodes;
}

bool has_swap_signature(int file) {
  std::string signature(10, '\0');
  std::ignore = pread(file, signature.data(), signature.size(), getpagesize() - std::ssize(signature));
  return signature == "SWAPSPACE2" || signature.find("SUSPEND") != std::string::npos;
}

}  // namespace tierd
