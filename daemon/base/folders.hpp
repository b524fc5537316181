// Where tierd keeps its files, unless it is told otherwise.
#pragma once

namespace tierd {

inline constexpr const char* kDefaultStateDir = "/var/lib/tierd";
inline constexpr const char* kDefaultRuntimeDir = "/run/tierd";

}  // namespace tierd
