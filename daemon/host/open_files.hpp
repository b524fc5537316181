// Which file a name or a process's descriptor leads to. The files are not opened.
#pragma once

#include <set>

#include "btrfs/mounts.hpp"
#include "policies/model/file_extent.hpp"

namespace tierd {

// The path must lead to a btrfs. `flags` are those of name_to_handle_at.
std::optional<FileId> file_id_at(const std::string& path, int flags = 0);

// Some of those that a process has open. Where one is not open through a mount of the filesystem as tierd sees them,
// its subvolume is given as zero. Before Linux 5.14 none are found.
std::set<FileId> files_open_in(uint32_t process, const Filesystem& filesystem);

}  // namespace tierd
