#include "cli/apply.hpp"

#include "cli/each_pool.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "placement/converger.hpp"
#include "placement/kernel_access.hpp"
#include "placement/undo.hpp"
#include "pool/kernel_memory.hpp"
#include "pool/status_builder.hpp"
#include "report/status_json.hpp"

namespace tierd {

int apply_to(const Pool& pool, const Paths& paths, Console& console) {
  const auto acting = console.wait_for_turn();
  if (!acting) return kNotReached;
  const Store store(paths.state_dir);
  undo_leftover(pool.filesystem, store, console, kPatienceForUndo);
  KernelAccess access(paths);
  const Clock clock;
  Convergence result = Converger(access, store, clock).run(pool, *acting, console);
  const Plan& plan = result.plan;
  Survey& survey = result.survey;
  if (const auto alert = notice_kernel(survey.memory, survey.kernel)) console.report(*alert);
  store.save(survey.uuid(), survey.stored, survey.memory);
  console.details.update({{"moves", result.moves},
                          {"moved_bytes", result.bytes_moved},
                          {"placement", placement_json(status_of(survey, plan).placement)}});
  for (const std::string& warning : survey.warnings) console.tell("warning: " + warning);
  if (result.moves > 0)
    console.tell("moved " + counted(result.moves, "chunk") + " holding " + size_text(result.bytes_moved));
  for (const Advice& advice : survey.advice)
    console.tell((advice.urgent ? "warning: " : "note: ") + advice.message + ". " + advice.remedy);
  if (plan.state == PlacementState::pending) {
    console.tell("stopped, with every device at its full size; still " + plan.reason);
  } else {
    console.tell(name(plan.state) + ": " + plan.reason + (plan.remedy.empty() ? "" : ". " + plan.remedy));
  }
  return plan.state == PlacementState::converged || plan.state == PlacementState::off ? kDone : kNotReached;
}

int apply_command(const Invocation& invocation) {
  const Pools pools = named_or_listed(invocation, "apply");
  require_root("apply");
  return for_each_pool(pools, invocation, [&](const Pool& pool, Console& console) {
    const int code = apply_to(pool, invocation.paths, console);
    remember_mount_points({{pool}}, Store(invocation.paths.state_dir));
    return code;
  });
}

}  // namespace tierd
