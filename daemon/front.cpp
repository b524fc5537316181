// SPDX-License-Identifier: GPL-2.0-or-later
// What is installed as `tierd`. It loads the C library alone, and becomes the whole program if the shortcut fails.
#include <sys/auxv.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "shortcut/shortcut.hpp"

int main(int argc, char** argv) {
  if (tierd::print_status_by_shortcut(argc, argv)) return 0;
  // Not by /proc/self/exe: kernel hooks also run in a chroot that has no /proc.
  const auto* own_path = reinterpret_cast<const char*>(getauxval(AT_EXECFN));  // NOLINT(performance-no-int-to-ptr)
  std::array<char, PATH_MAX + sizeof TIERD_PROGRAM> path{};
  if (realpath(own_path, path.data()) != nullptr) {
    memcpy(strrchr(path.data(), '/') + 1, TIERD_PROGRAM, sizeof TIERD_PROGRAM);
    execv(path.data(), argv);
  }
  fprintf(stderr, "tierd: cannot run %s: %s; install tierd again\n", path.data(), strerror(errno));
  return 1;
}
