#include "base/clock.hpp"
#include "cli/apply.hpp"
#include "cli/each_pool.hpp"
#include "cli/plan_format.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "demand/surveyor.hpp"
#include "host/lock.hpp"
#include "pool/kernel_memory.hpp"
#include "reads/read_control.hpp"

namespace tierd {
namespace {

Json snapshot(const Survey& survey) {
  const Plan plan = plan_for(survey, {});
  return {{"placement", name(plan.state)},
          {"misplaced_metadata_bytes", plan.misplaced_metadata},
          {"misplaced_data_bytes", plan.misplaced_data},
          {"hints_to_set", plan.hints.size()},
          {"read_policy", survey.read_policies.current.text()}};
}

std::string before_and_after(const Json& before, const Json& after) {
  const auto row = [&](const char* title, const char* key, auto show) {
    return std::vector<std::string>{title, show(before[key]), show(after[key])};
  };
  const auto size = [](const Json& bytes) { return size_text(bytes); };
  return table({{"", "BEFORE", "AFTER"},
                row("placement", "placement", text_of),
                row("misplaced metadata", "misplaced_metadata_bytes", size),
                row("misplaced data", "misplaced_data_bytes", size),
                row("hints to set", "hints_to_set", [](const Json& count) { return count.dump(); }),
                row("read policy", "read_policy", text_of)},
               "lll");
}

void tell_of_kernel(const Survey& survey, Console& console) {
  const auto earlier = earlier_kernel(survey.stored, survey.kernel);
  const KernelFeatures& now = survey.kernel;
  console.details["kernel"] = {{"before", earlier ? Json(earlier->release) : Json()},
                               {"now", now.release},
                               {"lost", earlier.value_or(now).missing_from(now)},
                               {"gained", now.missing_from(earlier.value_or(now))}};
  console.tell(earlier ? kernel_change(*earlier, now).message
                       : "no change of kernel is on record; " + now.release + " offers " +
                             (now.features.empty() ? "neither hints nor read policies" : join(now.features)));
}

// The policy to write, if any. A running daemon, a pin and somebody's own choice all come first.
std::optional<ReadPolicy> policy_for(const Survey& survey, const ReadControl& control) {
  const OfferedPolicies& offered = survey.read_policies;
  if (Lock::is_taken(survey.uuid(), Lock::Purpose::steering)) return std::nullopt;
  if (control.is_dangerous(offered.current)) return ReadPolicy{};
  const auto& pin = control.record().pin;
  const ReadAuthority authority{survey.pool.config.read_policy, true, pin ? std::optional(pin->policy) : std::nullopt};
  const auto wanted = authority.after_kernel_change(offered);
  return wanted && !control.objection_to(*wanted) ? wanted : std::nullopt;
}

int migrate(const Pool& pool, const Invocation& invocation, Console& console) {
  const Store store(invocation.paths.state_dir);
  Surveyor surveyor(store, FileMode::report);
  const Survey survey = surveyor.take(pool);
  tell_of_kernel(survey, console);
  console.details["before"] = snapshot(survey);
  ReadControl control = ReadControl::on_file(pool.filesystem, invocation.paths.runtime_dir);
  control.set_queue_safe_when_degraded(pool.config.queue_safe_when_degraded);
  const auto policy = policy_for(survey, control);
  if (invocation.dry_run) {
    if (policy) console.tell("would switch reads to " + policy->text());
    if (!invocation.json) print(format_plan(survey, plan_for(survey, {.max_steps = kStepsPlanned})));
    return kDone;
  }

  PoolMemory memory = survey.stored;
  if (const auto alert = notice_kernel(memory, survey.kernel)) store.record({wall_time(), survey.uuid(), *alert});
  if (survey.memory_is_known()) store.save(survey.uuid(), survey.stored, memory);
  if (policy) {
    control.write(*policy);
    console.report(as_change({"read-policy", "migrate",
                              "switched reads from " + survey.read_policies.current.text() + " to " + policy->text()}));
  }
  const int code = apply_to(pool, invocation.paths, console);
  console.details["after"] = snapshot(take_survey(refreshed(pool), store));
  if (!invocation.json) print(before_and_after(console.details["before"], console.details["after"]));
  if (code == kDone) store.save(survey.uuid(), {.earlier_kernel = memory.earlier_kernel}, {});
  return code;
}

}  // namespace

int migrate_command(const Invocation& invocation) {
  if (!invocation.kernel_release.empty()) return check_kernel_command(invocation);
  const Pools pools = named_or_listed(invocation, "migrate");
  require_root("migrate");
  return for_each_pool(pools, invocation,
                       [&](const Pool& pool, Console& console) { return migrate(pool, invocation, console); });
}

}  // namespace tierd
