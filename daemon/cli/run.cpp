#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "service/daemon.hpp"

namespace tierd {

int run_command(const Invocation& invocation) {
  invocation.paths.load();  // a bad config is bad usage, whoever runs it
  require_root("run");
  return run_daemon(invocation.paths, invocation.dry_run) ? kDone : kFailed;
}

}  // namespace tierd
