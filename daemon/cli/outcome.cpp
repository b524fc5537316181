#include "cli/outcome.hpp"

#include <csignal>

#include "base/error.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"

namespace tierd {

int exit_code_of(const std::function<int()>& command) {
  // A closed pipe must not end tierd between a fence and its lifting.
  signal(SIGPIPE, SIG_IGN);
  try {
    return command();
  } catch (const UsageError& error) {
    complain(error.what());
    return kBadUsage;
  } catch (const std::exception& error) {
    complain(error.what());
    return kFailed;
  }
}

}  // namespace tierd
