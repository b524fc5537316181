#include "service/status.hpp"

#include "cli/commands.hpp"
#include "cli/status_format.hpp"
#include "cli/terminal.hpp"

namespace tierd {

int status_command(const Invocation& invocation) {
  const Json status = gather_status(invocation.paths, invocation.filesystem);
  print(invocation.json ? json_text(status, 2) + "\n" : format_status(status));
  return kDone;
}

}  // namespace tierd
