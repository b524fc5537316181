#include "base/error.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "config/usability.hpp"

namespace tierd {

int config_check_command(const Invocation& invocation) {
  const Config config =
      invocation.candidate.empty() ? invocation.paths.load() : config_from({read_config_file(invocation.candidate)});
  if (!config.hook_refusal.empty()) throw UsageError(config.hook_refusal);
  say(config.files.empty() ? "# There is no " + invocation.paths.config_path() + "; these are the defaults."
                           : "# Valid. The effective settings, from " + join(config.files) + ":");
  print(to_yaml(config));
  // Warnings only, since the config may be meant for another machine, and must not hold up a reload.
  for (const std::string& message : unusable_hooks(config)) complain("warning: " + message);
  if (const auto message = unusable_metrics_file(config)) complain("warning: " + *message);
  return kDone;
}

}  // namespace tierd
