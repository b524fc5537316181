#include "cli/console.hpp"

#include <fmt/format.h>

#include "base/clock.hpp"
#include "cli/plan_format.hpp"
#include "cli/terminal.hpp"

namespace tierd {

bool Console::stopping() {
  if (step_began_ > 0 && uptime() - last_drawn_ > 0.25) draw_progress();
  return stop_signal_caught() || (has_begun_ && Lock::is_taken(filesystem_.uuid, Lock::Purpose::pausing));
}

void Console::tell(const std::string& message) {
  clear_progress();
  if (!quiet_) say(filesystem_.path() + ": " + message);
}

void Console::report(const Event& event) {
  events_.push_back(event);
  changed_ |= event.effect == Effect::change;
  tell_and_record(event);
}

void Console::tell_and_record(const Event& event) {
  tell((event.severity == Severity::warning ? "warning: " : "") + event.message);
  try {
    store_.record({wall_time(), filesystem_.uuid, event});
  } catch (const Error&) {
    // The next step's undo record meets the same fault, and stops there.
  }
}

Supervisor::Verdict Console::consider(const Survey& /*survey*/, const Plan& plan) {
  if (!has_begun_ && plan.slowed > 0) tell("warning: " + slowdown_warning(plan));
  if (!std::exchange(has_begun_, true)) tell(plan.reason);
  if (guard_.stalled(plan.strays)) {
    tell("new chunks land on the wrong devices as fast as they are moved; run this again once the writing has ended");
    return Verdict::leave;
  }
  progress_.note_plan(plan);
  step_began_ = uptime();
  draw_progress();
  return Verdict::go;
}

void Console::step_ended(const Step& step, const Judgement& judgement, Seconds duration) {
  guard_.step_ended(step, judgement);
  step_began_ = 0;
  progress_.note_step(judgement.moved, duration);
}

std::optional<Lock> Console::wait_for_turn() {
  std::optional<Lock> waiting;
  for (int round = 0; !stopping(); ++round) {
    if (auto acting = Lock::try_take(filesystem_.uuid, Lock::Purpose::acting)) return acting;
    if (!waiting) waiting = Lock::try_take(filesystem_.uuid, Lock::Purpose::waiting);
    if (round == 2) tell("another tierd is at work here; waiting for it");
    sleep_for(tunables::kWatchInterval);
  }
  return std::nullopt;
}

void Console::draw_progress() {
  if (quiet_ || !output_is_terminal()) return;
  constexpr size_t kBarWidth = 20;
  last_drawn_ = uptime();
  const ProgressStatus now = progress_.status(last_drawn_ - step_began_);
  print(fmt::format("\r\033[K[{:<{}}] {}", std::string(share_of(kBarWidth, now.share_done()), '#'), kBarWidth,
                    now.text()));
  showing_progress_ = true;
}

void Console::clear_progress() {
  if (std::exchange(showing_progress_, false)) print("\r\033[K");
}

Json Console::summary() const {
  Json events = Json::array();
  for (const Event& event : events_) events.push_back(event_json(event));
  Json summary{{"uuid", filesystem_.uuid}, {"mount", filesystem_.path()}, {"changed", changed_}, {"events", events}};
  summary.update(details);
  return summary;
}

}  // namespace tierd
