// What `--help` says of each command, beyond its options.
#pragma once

#include <string>

namespace tierd {

struct HelpText {
  std::string summary;
  std::string footer;  // examples, and exit codes
};

// By the command's words, such as "config check". The program's own has none.
HelpText help_text(const std::string& command);

}  // namespace tierd
