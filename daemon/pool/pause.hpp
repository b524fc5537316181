// A pause of all moves, kept in the database so that it lasts across a reboot.
#pragma once

#include <limits>

#include "store/store.hpp"

namespace tierd {

// The scope of a pause that also covers the filesystems that are not mounted.
inline constexpr const char* kEveryFilesystem = "every-filesystem";
inline constexpr Seconds kUntilResumed = std::numeric_limits<Seconds>::infinity();

// The wall time at which it ends, if one is in force.
std::optional<Seconds> pause_of(const PoolMemory& own, const PoolMemory& of_every_filesystem);
void set_pause(const Store& store, const std::string& scope, std::optional<Seconds> until);
std::string pause_text(Seconds until);

}  // namespace tierd
