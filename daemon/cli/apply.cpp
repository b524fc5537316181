#include "cli/apply.hpp"

#include "cli/each_pool.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "service/converger.hpp"
#include "service/kernel_memory.hpp"
#include "service/report.hpp"
#include "service/undo.hpp"

namespace tierd {

int apply_to(const Pool& pool, const Paths& paths, Console& console) {
  const auto acting = wait_for_turn(pool.filesystem, console);
  if (!acting) return kNotReached;
  undo_leftover(pool.filesystem, Store(paths.state_dir), console, kPatienceForUndo);
  const Convergence result = Converger(paths).run(pool, *acting, console);
  const Plan& plan = result.plan;
  const KernelNews news = notice_kernel(result.survey);
  if (news.alert) console.report(*news.alert);
  Store(paths.state_dir).remember(result.survey.uuid(), news.to_remember);
  console.details.update({{"moves", result.moves},
                          {"moved_bytes", result.bytes_moved},
                          {"placement", placement_report(plan, result.survey.layout.has_value())}});
  for (const std::string& warning : result.survey.warnings) console.tell("warning: " + warning);
  if (result.moves > 0)
    console.tell("moved " + counted(result.moves, "chunk") + " holding " + size_text(result.bytes_moved));
  for (const Advice& advice : plan.advice)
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
