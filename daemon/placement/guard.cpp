#include "placement/guard.hpp"

#include "base/clock.hpp"
#include "kernel/other_jobs.hpp"
#include "placement/fences.hpp"

namespace tierd {
namespace {

// Short enough not to hold up a shutdown.
constexpr Seconds kGraceForTrappedFence = 10;
constexpr int kMostTakeovers = 3;

}  // namespace

Guard::Guard(Paths paths, GuardOrder order, int reserve) : paths_(std::move(paths)), order_(std::move(order)) {
  start(reserve);
}

void Guard::start(int reserve) {
  // Not by its path, which after an upgrade names a program that may speak another protocol.
  child_.emplace(std::vector<std::string>{"/proc/self/exe", "--state-dir", paths_.state_dir, "--runtime-dir",
                                          paths_.runtime_dir, "guard"},
                 reserve);
  bytes_read_ = 0;
  child_->send(json_text(order_) + "\n");
}

void Guard::ask_to_stop() {
  if (asked_to_stop_at_) return;
  asked_to_stop_at_ = uptime();
  child_->send(kStopGuard);
}

std::optional<StepOutcome> Guard::poll(Supervisor& supervisor, Seconds timeout) {
  const bool alive = child_->read_for(timeout);
  const std::string& output = child_->output();
  for (size_t end = 0; (end = output.find('\n', bytes_read_)) != std::string::npos;) {
    const size_t begin = std::exchange(bytes_read_, end + 1);
    const Json message = Json::parse(output.substr(begin, end - begin));
    if (message.contains("event")) supervisor.report(event_from(message["event"]));
    if (message.contains("fence_news")) {
      const Event news = event_from(message["fence_news"]);
      trapped_ = news.severity == Severity::warning;
      supervisor.fence_news(news);
    }
    fences_are_up_ |= message.contains("fences_are_up");
    if (!message.contains("outcome")) continue;
    auto outcome = message["outcome"].get<StepOutcome>();
    if (takeovers_ > 0 && outcome.end == StepEnd::finished)
      return StepOutcome{StepEnd::outdated, "its guard process was killed or stopped"};
    return outcome;
  }
  if (alive && !is_suspended(child_->pid())) return std::nullopt;
  if (++takeovers_ > kMostTakeovers) return StepOutcome{StepEnd::failed, "cannot keep a guard process running"};
  order_.task = GuardTask::lift_fences;
  start(-1);
  return std::nullopt;
}

StepOutcome Guard::wait(Supervisor& supervisor) {
  for (;;) {
    if (const auto outcome = poll(supervisor, tunables::kWatchInterval)) return *outcome;
    if (supervisor.stopping()) ask_to_stop();
    if (trapped_ && asked_to_stop_at_ && uptime() - *asked_to_stop_at_ > kGraceForTrappedFence) {
      child_->detach();
      throw UndoBlocked(
          "devices stay shrunk until another operation ends; a tierd process stays behind to watch free space and "
          "to restore them");
    }
    supervisor.step_goes_on();
  }
}

}  // namespace tierd
