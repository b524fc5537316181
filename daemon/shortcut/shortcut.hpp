// Has the daemon write out `tierd status`, which takes it less time than this program needs to load its libraries.
#pragma once

namespace tierd {

// False if that was not asked for, or the daemon left it to the caller. Then nothing was printed.
bool print_status_by_shortcut(int argc, const char* const* argv);

}  // namespace tierd
