#include "steps/standing_fence.hpp"

namespace tierd {

// Should anything below throw, the lock goes, and the record is found and undone like a crash's.
void StandingFence::set(const std::vector<Fence>& wanted, const Survey& survey, Supervisor& supervisor) {
  const auto is_in_place = [&](const Fence& fence) {
    return survey.members[place_of(fence.devid, survey.members)].size == fence.to;
  };
  if (wanted == fences() && std::ranges::all_of(wanted, is_in_place)) return;
  // The devices may come back at other sizes than were planned for, so a changed fence waits for the next survey.
  if (standing()) return lift(supervisor);
  auto acting = Lock::try_take(survey.uuid(), Lock::Purpose::acting);
  if (!acting) return;
  const GuardOrder order = order_for(HoldBias{}, {.fences = wanted, .fence_limit = 0}, survey);
  Raised raised{survey.pool.filesystem, wanted, std::move(*acting),
                std::make_unique<Guard>(paths_, order, survey.pool.filesystem, supervisor)};
  while (!raised.guard->fences_are_up()) {
    auto outcome = supervisor.stopping() ? raised.guard->wait(supervisor)
                                         : raised.guard->poll(supervisor, tunables::kWatchInterval);
    if (outcome) return settle_step(*outcome, raised.filesystem, Store(paths_.state_dir), supervisor);
  }
  raised_ = std::move(raised);
  supervisor.report(
      {"standing-fence", "raised",
       "raised a standing fence on " + join(wanted, " and ", [](const Fence& f) { return devids_text({f.devid}); })});
}

void StandingFence::lift(Supervisor& supervisor) {
  const auto raised = std::exchange(raised_, std::nullopt);
  if (!raised) return;
  raised->guard->ask_to_stop();
  settle(*raised, raised->guard->wait(supervisor), supervisor);
}

bool StandingFence::has_fallen(Supervisor& supervisor) {
  const auto outcome = raised_ ? raised_->guard->poll(supervisor, 0) : std::nullopt;
  if (outcome) settle(*std::exchange(raised_, std::nullopt), *outcome, supervisor);
  return outcome.has_value();
}

void StandingFence::settle(const Raised& raised, const StepOutcome& outcome, Supervisor& supervisor) const {
  settle_step(outcome, mounted_filesystem(raised.filesystem.uuid), Store(paths_.state_dir), supervisor);
  supervisor.report({"standing-fence", "lifted",
                     "lifted the standing fence" + (outcome.detail.empty() ? "" : ": " + outcome.detail)});
}

}  // namespace tierd
