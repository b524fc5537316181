// Opens files by their numbers, so that no path can be changed on the way and no mount of their subvolume is needed.
#pragma once

#include <set>

#include "btrfs/file_tree.hpp"

namespace tierd {

// Empty, with errno set, if it fails. It is ESTALE once the file is gone.
Fd open_by_number(const Btrfs& btrfs, FileId file, const Inode& inode, int flags);
// The root folder of subvolume 5, whichever subvolume is mounted.
Fd open_top_level(const Btrfs& btrfs);
// Of the open root folder of a subvolume.
TopLevel why_not_writable(int folder);

// The inode numbers under a lease or a delegation, which opening them would break. They may be of any subvolume, since
// the kernel's list does not tell those apart.
std::set<uint64_t> leased_inodes(const Btrfs& btrfs);
// Of a regular file that is not leased. The kernel and a hibernation image know a swapfile by where it lies.
bool has_swap_signature(int file);

}  // namespace tierd
