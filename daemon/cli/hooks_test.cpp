#include "notify/hooks.hpp"

#include "base/error.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"

namespace tierd {

int hooks_test_command(const Invocation& invocation) {
  const Config config = invocation.paths.load();
  if (config.hooks.empty()) throw UsageError(invocation.paths.config_path() + " has no `hooks`; see `man tierd.yaml`");
  if (!config.hook_refusal.empty()) throw UsageError(config.hook_refusal);
  const Json input = hook_input(nullptr, {"test", "test", "this is a test from `tierd hooks test`; nothing is wrong"});
  int code = kDone;
  for (const Hook& hook : config.hooks) {
    const auto failure = run_program(hook.command, json_text(input) + "\n", hook.timeout, [] { return false; }).failure;
    say(hook.command.front() + ": " + (failure.empty() ? "ran well" : failure));
    if (!failure.empty()) code = kFailed;
  }
  return code;
}

}  // namespace tierd
