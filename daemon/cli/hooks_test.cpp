// `tierd hooks test`.
#include "notify/hooks.hpp"

#include "base/child.hpp"
#include "base/clock.hpp"
#include "base/error.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "report/status_json.hpp"
#include "service/status.hpp"

namespace tierd {
namespace {

std::vector<HookResult> test_here(const Config& config) {
  std::vector<HookResult> results;
  results.reserve(config.hooks.size());
  for (const Hook& hook : config.hooks)
    results.push_back(
        {hook.command.front(),
         run_program(hook.command, json_text(test_input()) + "\n", hook.timeout, [] { return false; }).failure});
  return results;
}

std::vector<HookResult> test_in_daemon(const Paths& paths, const Config& config) {
  // An alert may be ahead of the test.
  const Seconds deadline = uptime() + 2 * std::ranges::max(config.hooks, {}, &Hook::timeout).timeout + 5;
  for (bool start = true;; start = false, sleep_for(0.05)) {
    const auto answer = request_from_daemon(paths, {{"command", "hooks"}, {"start", start}});
    if (!answer) throw Error("the daemon stopped during the test");
    const auto is_running = [](const Json& hook) { return hook["failure"].is_null(); };
    if (std::ranges::any_of(answer->at("hooks"), is_running) && uptime() < deadline) continue;
    std::vector<HookResult> results;
    for (const Json& hook : answer->at("hooks"))
      results.push_back(
          {hook["program"], is_running(hook) ? "is still busy with earlier events" : text_of(hook["failure"])});
    return results;
  }
}

std::optional<std::string> why_not_in_daemon(const DaemonStatus& daemon, const Config& config) {
  if (!daemon.running) return "no daemon is running";
  if (daemon.dry_run) return "the daemon is in a dry run";
  if (geteuid() != 0) return "only root may ask the daemon";
  if (daemon.config_digest != digest_of(config)) return "the daemon has not loaded this config";
  return std::nullopt;
}

}  // namespace

int hooks_test_command(const Invocation& invocation) {
  const Paths& paths = invocation.paths;
  const Config config = paths.load();
  if (config.hooks.empty()) throw UsageError(paths.config_path() + " has no `hooks`; see `man tierd.yaml`");
  if (!config.hook_refusal.empty()) throw UsageError(config.hook_refusal);
  const auto ask = [&] {
    return status_in(request_from_daemon(paths, {{"command", "status"}}).value_or(daemon_answer({}))).daemon;
  };
  DaemonStatus daemon = ask();
  // `systemctl reload` returns before the daemon has read the files.
  for (const Seconds end = uptime() + 1; has_stale_config(daemon, paths, config) && uptime() < end; daemon = ask())
    sleep_for(0.05);

  const auto why_here = why_not_in_daemon(daemon, config);
  int code = kDone;
  for (const auto& [program, failure] : why_here ? test_here(config) : test_in_daemon(paths, config)) {
    say(program + ": " + (failure == "" ? "ran well" : failure.value_or("")));
    if (failure != "") code = kFailed;
  }
  if (why_here) {
    say("The hooks ran outside the service's sandbox, since " + *why_here + ". There they may still fail.");
  } else {
    say("The daemon ran the hooks, as it does for an alert.");
    if (code != kDone)
      say("Under systemd a hook reaches only localhost, unless you install the drop-in network.conf from tierd's "
          "examples.");
  }
  return code;
}

}  // namespace tierd
