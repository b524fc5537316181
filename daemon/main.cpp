// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/arguments.hpp"

int main(int argc, char** argv) { return tierd::run_command_line(argc, argv); }
