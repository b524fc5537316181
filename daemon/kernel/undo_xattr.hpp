// The copy of the undo record that stays with the filesystem: an attribute on its top-level subvolume that only root
// can see.
#pragma once

#include <optional>
#include <string>

#include "kernel/btrfs.hpp"

namespace tierd {

inline constexpr const char* kUndoAttribute = "trusted.tierd.undo";

std::optional<std::string> read_undo_xattr(const Btrfs& btrfs);
// It reaches the disks no later than any change that follows it, since transactions commit in order.
void write_undo_xattr(const Btrfs& btrfs, const std::string& text);
void remove_undo_xattr(const Btrfs& btrfs);

}  // namespace tierd
