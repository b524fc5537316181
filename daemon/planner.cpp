// SPDX-License-Identifier: GPL-2.0-or-later
// What the front becomes for a plain `tierd plan`: the same command, with half the libraries to load.
#include "base/error.hpp"
#include "cli/commands.hpp"
#include "cli/outcome.hpp"
#include "shortcut/plain_call.hpp"

int main(int argc, char** argv) {
  return tierd::exit_code_of([&] {
    const auto call = tierd::recognise_plain_call("plan", {argv, argv + argc});
    if (!call) throw tierd::UsageError("this is a part of tierd; run `tierd plan`");
    return tierd::plan_command({.paths = {call->config_file, call->state_dir, call->runtime_dir},
                                .filesystem = call->filesystem,
                                .json = call->json});
  });
}
