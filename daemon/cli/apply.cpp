#include "cli/console.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "service/converger.hpp"
#include "service/undo.hpp"

namespace tierd {
namespace {

constexpr Seconds kPatienceForUndo = 30;

int apply_to(const Pool& pool, const Paths& paths, Console& console) {
  const auto acting = wait_for_turn(pool.filesystem, console);
  if (!acting) return kNotReached;
  undo_leftover(pool.filesystem, Store(paths.state_dir), console, kPatienceForUndo);
  const Convergence result = Converger(paths).run(pool, *acting, console);
  const Plan& plan = result.plan;
  for (const std::string& warning : result.survey.warnings) console.tell("warning: " + warning);
  if (result.moves > 0)
    console.tell("moved " + counted(result.moves, "chunk") + " holding " + size_text(result.bytes_moved));
  if (plan.state == PlacementState::pending) {
    console.tell("interrupted, with every device at its full size; still " + plan.reason);
  } else {
    console.tell(name(plan.state) + ": " + plan.reason + (plan.remedy.empty() ? "" : ". " + plan.remedy));
  }
  return plan.state == PlacementState::converged || plan.state == PlacementState::off ? kDone : kNotReached;
}

}  // namespace

int apply_command(const Invocation& invocation) {
  const Pools pools = named_or_listed(invocation, "apply");
  require_root("apply");
  catch_stop_signals();
  const Store store(invocation.paths.state_dir);
  int code = pools.absent.empty() ? kDone : kNotReached;
  for (const AbsentPool& pool : pools.absent) say(pool.match + ": skipped: " + pool.reason);
  for (const Pool& pool : pools.mounted) {
    try {
      Console console(pool.filesystem, store, false);
      code = worse(code, apply_to(pool, invocation.paths, console));
      remember_mount_points({{pool}}, store);
    } catch (const Error& error) {
      complain(pool.filesystem.path() + ": " + error.what());
      code = worse(code, dynamic_cast<const UndoBlocked*>(&error) != nullptr ? kNotReached : kFailed);
    }
  }
  return code;
}

}  // namespace tierd
