#include "service/hooks.hpp"

#include "base/clock.hpp"
#include "service/report.hpp"

namespace tierd {
namespace {

constexpr Seconds kGraceAtExit = 1;

// The end of a trouble is as much news as its beginning.
bool is_alert(const Event& event) {
  return event.severity == Severity::warning || event.kind == "health" || event.kind == "fence";
}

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
  input.update(event_report(event));
  input["smart"] = nullptr;
  return input;
}

Hooks::~Hooks() { give_up_at_ = uptime() + kGraceAtExit; }

// A hook that is no longer listed keeps its thread, since ending that could mean waiting for it.
void Hooks::configure(const std::vector<Hook>& hooks) {
  const std::lock_guard lock(mutex_);
  for (Runner& runner : runners_) runner.listed = false;
  for (const Hook& hook : hooks) {
    const auto known = std::ranges::find(runners_, hook, &Runner::hook);
    Runner& runner = known != runners_.end() ? *known : runners_.emplace_back();
    if (known == runners_.end()) runner.hook = hook;
    runner.listed = true;
  }
}

void Hooks::send(const Event& event, const Json& input) {
  const std::lock_guard lock(mutex_);
  for (Runner& runner : runners_) {
    if (!runner.listed || (runner.hook.events == HookEvents::alerts && !is_alert(event))) continue;
    runner.thread.post([this, &hook = runner.hook, text = json_text(input) + "\n"] {
      const auto give_up = [this] { return uptime() > give_up_at_; };
      const std::string failure = give_up() ? "" : run_program(hook.command, text, hook.timeout, give_up).failure;
      if (!failure.empty() && !give_up()) complain_("the hook " + hook.command.front() + " " + failure);
    });
  }
}

}  // namespace tierd
