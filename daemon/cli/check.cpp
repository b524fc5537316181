#include <algorithm>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "service/status.hpp"

namespace tierd {
namespace {

enum NagiosCode { kOk = 0, kWarning = 1, kCritical = 2 };

int tell(const char* word, std::string text, int code) {
  std::ranges::replace(text, '|', '/');  // Nagios takes what follows it for figures
  say(word + (": " + text));
  return code;
}

}  // namespace

int check_command(const Invocation& invocation) try {
  const Status status = gather_status(invocation.paths, invocation.filesystem);
  Level worst = Level::notice;
  std::vector<std::string> messages;
  for (const Problem& problem : problems_in(status)) {
    worst = std::min(worst, problem.level_for_monitors);
    if (problem.level_for_monitors != Level::notice) messages.push_back(problem.message + " [" + problem.code + "]");
  }
  if (worst == Level::critical) return tell("CRITICAL", join(messages, "; "), kCritical);
  if (worst == Level::warning) return tell("WARNING", join(messages, "; "), kWarning);
  if (has_unseen_placement(status)) {
    return tell("UNKNOWN", "the placement cannot be seen; run it as root, or start the daemon", kNagiosUnknown);
  }
  return tell("OK", counted(status.filesystems.size(), "filesystem") + ", nothing needs attention", kOk);
} catch (const std::exception& error) {
  return tell("UNKNOWN", error.what(), kNagiosUnknown);
}

}  // namespace tierd
