#pragma once

namespace tierd {

int run_command_line(int argc, char** argv);

}  // namespace tierd
