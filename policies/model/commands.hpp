// The commands that tierd suggests, in a form that can be pasted into a shell.
#pragma once

#include <string>

#include "policies/model/layout.hpp"

namespace tierd {

// `words`, followed by the path, in backquotes.
std::string command_on(const std::string& words, const std::string& path);
// Converts only the chunks that have another profile.
std::string convert_command(Kind kind, Profile profile, const std::string& mount);

}  // namespace tierd
