#include "notify/hooks.hpp"

#include "base/clock.hpp"

namespace tierd {
namespace {

constexpr Seconds kGraceAtExit = 1;

}  // namespace

Json hook_input(const Filesystem* filesystem, const Event& event) {
  const auto about = [&](const std::string& text) { return filesystem != nullptr ? Json(text) : Json(); };
  const Filesystem none{.mounts = {{}}};
  const Filesystem& shown = filesystem != nullptr ? *filesystem : none;
  Json input{{"schema", kJsonSchema},
             {"time", wall_time()},
             {"uuid", about(shown.uuid)},
             {"label", about(shown.label)},
             {"mount", about(shown.path())}};
  input.update(event_json(event));
  input["smart"] = nullptr;
  return input;
}

Json test_input() {
  return hook_input(nullptr, {"test", "test", "this is a test from `tierd hooks test`; nothing is wrong"});
}

Hooks::~Hooks() { give_up_at_ = uptime() + kGraceAtExit; }

// A hook that is no longer listed keeps its thread, since ending that could mean waiting for it.
void Hooks::configure(const std::vector<Hook>& hooks) {
  const std::lock_guard lock(mutex_);
  for (Runner& runner : runners_) runner.listed = false;
  for (const Hook& hook : hooks) {
    const auto known = std::ranges::find(runners_, hook, &Runner::hook);
    const auto tell_of_loss = [this, hook](size_t dropped) {
      complain_("the hook " + hook.command.front() + " fell behind, and missed " + counted(dropped, "event"));
    };
    Runner& runner = known != runners_.end() ? *known : runners_.emplace_back(hook, tell_of_loss);
    runner.listed = true;
  }
}

void Hooks::post(Runner& runner, const Json& input, bool is_test) {
  runner.thread.post([this, &runner, is_test, text = json_text(input) + "\n"] {
    const Hook& hook = runner.hook;
    const auto give_up = [this] { return uptime() > give_up_at_; };
    const std::string failure = give_up() ? "" : run_program(hook.command, text, hook.timeout, give_up).failure;
    if (!failure.empty() && !give_up()) complain_("the hook " + hook.command.front() + " " + failure);
    const std::lock_guard lock(mutex_);
    runner.failure = failure;
    runner.tests_ended += is_test ? 1 : 0;
  });
}

void Hooks::send(const Event& event, const Json& input) {
  const std::lock_guard lock(mutex_);
  for (Runner& runner : runners_) {
    if (runner.listed && (runner.hook.events == HookEvents::all || event.is_alert())) post(runner, input, false);
  }
}

void Hooks::start_test() {
  const std::lock_guard lock(mutex_);
  for (Runner& runner : runners_) {
    if (!runner.listed) continue;
    ++runner.tests_begun;
    post(runner, test_input(), true);
  }
}

std::vector<HookResult> Hooks::test_results() const {
  const std::lock_guard lock(mutex_);
  std::vector<HookResult> results;
  for (const Runner& runner : runners_) {
    if (runner.listed)
      results.push_back({runner.hook.command.front(),
                         runner.tests_ended == runner.tests_begun ? std::optional(runner.failure) : std::nullopt});
  }
  return results;
}

std::vector<std::string> Hooks::failures() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> messages;
  for (const Runner& runner : runners_) {
    if (runner.listed && !runner.failure.empty())
      messages.push_back("the last time it was needed, the hook " + runner.hook.command.front() + " " + runner.failure);
  }
  return messages;
}

}  // namespace tierd
