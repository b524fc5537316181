#include "steps/executor.hpp"

#include "steps/step_audit.hpp"

namespace tierd {

std::function<bool()> Execution::stop_check(Supervisor& supervisor) {
  return [&supervisor, next_check = Seconds{0}, stopped = false]() mutable {
    if (stopped || uptime() < next_check) return stopped;
    next_check = uptime() + tunables::kWatchInterval;
    supervisor.step_goes_on();
    return stopped = supervisor.stopping();
  };
}

StepOutcome Execution::under_guard(GuardOrder order, int passed) const {
  order.reserve_held = reserve.held();
  Guard guard(paths, std::move(order), survey.pool.filesystem, supervisor, passed);
  StepOutcome outcome = guard.wait(supervisor);
  settle_step(outcome, survey.pool.filesystem, Store(paths.state_dir), supervisor);
  return outcome;
}

StepOutcome run_step(const Step& step, const Execution& execution) {
  return run_audited(execution.survey.pool.filesystem, execution.supervisor,
                     [&] { return std::visit([&](const auto& kind) { return execute(kind, execution); }, step); });
}

}  // namespace tierd
