#pragma once

#include <optional>
#include <string>

namespace tierd {

// Why commands named in this file must not be run: someone else could have put them there.
std::optional<std::string> distrust_of(const std::string& path);

}  // namespace tierd
