#include "steps/guard.hpp"

#include "base/clock.hpp"
#include "host/other_jobs.hpp"
#include "steps/undo.hpp"

namespace tierd {
namespace {

// Short enough not to hold up a shutdown.
constexpr Seconds kGraceForTrappedFence = 10;
constexpr int kMostTakeovers = 3;

}  // namespace

GuardOrder order_for(decltype(GuardOrder::task) task, const StepCommon& bias, const PoolFacts& facts) {
  GuardOrder order{std::move(task),
                   {facts.uuid()},
                   facts.floor.free,
                   SimulatedPool::of(*facts.layout).metadata_free_needed() / 2,
                   bias.fence_limit};
  const auto uuid_of = [&](DevId id) { return facts.members[place_of(id, facts.members)].uuid; };
  for (const Fence& fence : bias.fences) order.bias.fences.push_back({fence, uuid_of(fence.devid)});
  for (const HintChange& change : bias.hints)
    order.bias.hints.push_back({change.devid, uuid_of(change.devid), change.from});
  return order;
}

void settle_step(const StepOutcome& outcome, const Filesystem& filesystem, const Store& store, Supervisor& supervisor) {
  if (outcome.end == StepEnd::undo_blocked) throw UndoBlocked(outcome.detail);
  if (outcome.end != StepEnd::failed) return drop_undo(Btrfs(filesystem), store, supervisor);
  // The lifting itself may be what failed.
  if (const Filesystem now = mounted_filesystem(filesystem.uuid); now.writable())
    undo_leftover(now, store, supervisor, kPatienceForUndo);
  throw Error(outcome.detail);
}

Guard::Guard(Paths paths, GuardOrder order, const Filesystem& filesystem, Supervisor& supervisor, int passed)
    : paths_(std::move(paths)), order_(std::move(order)) {
  const Store store(paths_.state_dir);
  const Btrfs btrfs(filesystem);
  try {
    write_undo(btrfs, store, order_.bias);
    start(passed);
  } catch (const Error&) {
    drop_undo(btrfs, store, supervisor);
    throw;
  }
}

void Guard::start(int passed) {
  // Not by its path, which after an upgrade names a program that may speak another protocol.
  child_.emplace(std::vector<std::string>{"/proc/self/exe", "--state-dir", paths_.state_dir, "--runtime-dir",
                                          paths_.runtime_dir, "guard"},
                 passed);
  bytes_read_ = 0;
  child_->send(order_line(order_));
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
    auto outcome = outcome_from(message["outcome"]);
    if (takeovers_ > 0 && outcome.end == StepEnd::finished)
      return StepOutcome{StepEnd::outdated, "its guard process was killed or stopped"};
    return outcome;
  }
  if (alive && !is_suspended(child_->pid())) return std::nullopt;
  if (++takeovers_ > kMostTakeovers) return StepOutcome{StepEnd::failed, "cannot keep a guard process running"};
  order_.task = LiftBias{};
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
