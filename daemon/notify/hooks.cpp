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

void Hooks::send(const Event& event, const Json& input) {
  const std::lock_guard lock(mutex_);
  for (Runner& runner : runners_) {
    if (!runner.listed || (runner.hook.events == HookEvents::alerts && !event.is_alert())) continue;
    runner.thread.post([this, &hook = runner.hook, text = json_text(input) + "\n"] {
      const auto give_up = [this] { return uptime() > give_up_at_; };
      const std::string failure = give_up() ? "" : run_program(hook.command, text, hook.timeout, give_up).failure;
      if (!failure.empty() && !give_up()) complain_("the hook " + hook.command.front() + " " + failure);
    });
  }
}

}  // namespace tierd
