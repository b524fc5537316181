#include <algorithm>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "service/problems.hpp"
#include "service/status.hpp"

namespace tierd {
namespace {

enum Level { kOk = 0, kWarning = 1, kCritical = 2 };

Level level_of(const Json& problem) {
  if (problem["acknowledged"]) return kOk;
  if (problem["level"] == "critical") return kCritical;
  // A person who reads `status` knows whether they started the daemon. A monitor does not.
  return problem["level"] == "warning" || problem["code"] == "no-daemon" ? kWarning : kOk;
}

int tell(const char* word, std::string text, int code) {
  std::ranges::replace(text, '|', '/');  // Nagios takes what follows it for figures
  say(word + (": " + text));
  return code;
}

}  // namespace

int check_command(const Invocation& invocation) try {
  const Json status = gather_status(invocation.paths, invocation.filesystem);
  Level worst = kOk;
  std::vector<std::string> messages;
  for (const Json& problem : status["problems"]) {
    worst = std::max(worst, level_of(problem));
    if (level_of(problem) != kOk)
      messages.push_back(text_of(problem["message"]) + " [" + text_of(problem["code"]) + "]");
  }
  if (worst != kOk) return tell(worst == kCritical ? "CRITICAL" : "WARNING", join(messages, "; "), worst);
  if (has_unseen_placement(status)) {
    return tell("UNKNOWN", "the placement cannot be seen; run it as root, or start the daemon", kNagiosUnknown);
  }
  return tell("OK", counted(status["filesystems"].size(), "filesystem") + ", nothing needs attention", kOk);
} catch (const std::exception& error) {
  return tell("UNKNOWN", error.what(), kNagiosUnknown);
}

}  // namespace tierd
