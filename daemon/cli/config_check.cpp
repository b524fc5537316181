#include "cli/commands.hpp"
#include "cli/terminal.hpp"

namespace tierd {

int config_check_command(const Invocation& invocation) {
  const Config config = invocation.paths.load();
  say(config.files.empty() ? "# There is no " + invocation.paths.config_path() + "; these are the defaults."
                           : "# Valid. The effective settings, from " + join(config.files) + ":");
  print(to_yaml(config));
  return kDone;
}

}  // namespace tierd
