// SPDX-License-Identifier: GPL-2.0-or-later
// What is installed as `tierd`. It loads the C library alone, and hands a call to whatever can answer it soonest.
#include <sys/auxv.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "shortcut/plain_call.hpp"
#include "shortcut/shortcut.hpp"

int main(int argc, char** argv) {
  if (tierd::print_status_by_shortcut(argc, argv)) return 0;
  // Not by /proc/self/exe: kernel hooks also run in a chroot that has no /proc.
  const auto* own_path = reinterpret_cast<const char*>(getauxval(AT_EXECFN));  // NOLINT(performance-no-int-to-ptr)
  std::array<char, PATH_MAX + sizeof TIERD_PLANNER + sizeof TIERD_PROGRAM> path{};
  if (realpath(own_path, path.data()) != nullptr) {
    char* name = strrchr(path.data(), '/') + 1;
    const auto become = [&](std::string_view program) {
      name[program.copy(name, program.size())] = '\0';
      execv(path.data(), argv);
    };
    if (tierd::recognise_plain_call("plan", {argv, argv + argc})) become(TIERD_PLANNER);
    become(TIERD_PROGRAM);
  }
  fprintf(stderr, "tierd: cannot run %s: %s; install tierd again\n", path.data(), strerror(errno));
  return 1;
}
