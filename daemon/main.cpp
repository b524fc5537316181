// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/arguments.hpp"
#include "shortcut/shortcut.hpp"

int main(int argc, char** argv) {
  return tierd::print_status_by_shortcut(argc, argv) ? 0 : tierd::run_command_line(argc, argv);
}
