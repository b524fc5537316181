// The copy of the undo record that stays with the filesystem: an attribute on its top-level subvolume that only root
// can see.
#pragma once

#include <optional>
#include <string>

#include "btrfs/btrfs.hpp"

namespace tierd {

inline constexpr const char* kUndoAttribute = "trusted.tierd.undo";
inline constexpr const char* kHintsAttribute = "trusted.tierd.hints";

std::optional<std::string> read_undo_xattr(const Btrfs& btrfs, const char* attribute = kUndoAttribute);
// It reaches the disks no later than any change that follows it, since transactions commit in order.
void write_undo_xattr(const Btrfs& btrfs, const std::string& text, const char* attribute = kUndoAttribute);
void remove_undo_xattr(const Btrfs& btrfs, const char* attribute = kUndoAttribute);

}  // namespace tierd
