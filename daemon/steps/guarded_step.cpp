#include "steps/guarded_step.hpp"

#include <limits>

namespace tierd {
namespace {

struct Interruption {
  StepOutcome outcome;
};

}  // namespace

void interrupt(StepEnd end, const std::string& detail) { throw Interruption{{end, detail}}; }

StepOutcome GuardedStep::run(const std::function<StepOutcome()>& work) try {
  StepOutcome outcome;
  try {
    outcome = work();
  } catch (const Interruption& interruption) {
    outcome = interruption.outcome;
  } catch (const UndoBlocked&) {
    throw;
  } catch (const Busy& busy) {
    outcome = {StepEnd::outdated, busy.what()};
  } catch (const std::exception& error) {
    outcome = {StepEnd::failed, error.what()};
  }
  lift();
  drop_holds();
  outcome.fenced_for = fenced_for_;
  return outcome;
} catch (const UndoBlocked& error) {
  return {StepEnd::undo_blocked, error.what()};
} catch (const std::exception& error) {
  return {StepEnd::failed, error.what()};
}

void GuardedStep::raise() {
  if (!has_bias()) return;
  check_now();
  yield_to_queued_command();
  const Seconds now = clock_.uptime();
  if (!order.bias.fences.empty()) fenced_at_ = now;
  const auto due =
      order.fence_limit > 0 ? std::optional(now + order.fence_limit + tunables::kFenceGrace) : std::nullopt;
  if (const auto id = bias_.raise(due))
    interrupt(StepEnd::outdated, devids_text({*id}) + " kept changing while a fence was being planned");
  check_now();
}

void GuardedStep::lift() {
  for (const Event& change : bias_.lift(link, std::numeric_limits<Seconds>::infinity())) {
    if (change.severity == Severity::warning) link.report(change);
  }
  if (const auto since = std::exchange(fenced_at_, std::nullopt)) fenced_for_ += clock_.uptime() - *since;
}

HoldLimits GuardedStep::limits(Bytes cap) {
  const auto check_stop = [this] {
    if (link.wait_for_stop(0)) interrupt(StepEnd::stopped);
  };
  return {check_stop, [this](Bytes) { check(); }, cap};
}

SpaceHold& GuardedStep::hold(const Btrfs& btrfs, Fd file, Bytes cap) {
  return holds_.emplace_back(btrfs, std::move(file), limits(cap));
}

// Until a commit, their room is not usable, and a survey would take them for data.
void GuardedStep::drop_holds() {
  if (holds_.empty()) return;
  holds_.clear();
  if (!link.degradation().any()) pool_.commit();
}

void GuardedStep::yield_to_queued_command() {
  if (!link.has_queued_command()) return;
  const Seconds give_up_at = clock_.uptime() + tunables::kWaitForQueuedCommand;
  while (link.has_queued_command() && pool_.exclusive_operation().empty() && clock_.uptime() < give_up_at) {
    if (link.wait_for_stop(tunables::kWatchInterval)) interrupt(StepEnd::stopped);
  }
  interrupt(StepEnd::outdated, "another btrfs command was waiting for its turn");
}

void GuardedStep::check() {
  if (clock_.uptime() >= next_check_) check_now();
}

void GuardedStep::check_now() {
  next_check_ = clock_.uptime() + tunables::kWatchInterval;
  if (link.wait_for_stop(0)) interrupt(StepEnd::stopped);
  if (const Degradation found = link.degradation(); found.any()) interrupt(StepEnd::degraded, found.text());
  if (fenced_at_ || !holds_.empty() || order.reserve_held) check_space();
  if (order.fence_limit == 0) return;
  if (link.parent_is_suspended()) interrupt(StepEnd::outdated, "tierd was stopped by a signal");
  if (fenced_at_ && clock_.uptime() - *fenced_at_ > order.fence_limit)
    interrupt(StepEnd::missed, "the fence had stood for " + duration_text(order.fence_limit) + ", which is its limit");
}

void GuardedStep::check_space() {
  if (!space_) space_.emplace(order.min_free, order.min_metadata_free, own_claim);
  SpaceSample sample = pool_.sample_space();
  for (const SpaceHold& own : holds_) sample.data_claimed = minus_or_zero(sample.data_claimed, own.held());
  if (const auto alarm = space_->alarm(sample)) interrupt(StepEnd::low_space, *alarm);
}

}  // namespace tierd
