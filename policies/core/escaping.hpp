// Keeps text from users and disks as text, on a terminal and in a shell.
#pragma once

#include <string>

namespace tierd {

// Escapes control characters and broken UTF-8, so that a label cannot forge a line or drive a terminal.
std::string printable(std::string_view text);
size_t columns(std::string_view text);
// The result is printable and has no backquote, so no message needs to alter it.
std::string shell_quoted(const std::string& text);

}  // namespace tierd
