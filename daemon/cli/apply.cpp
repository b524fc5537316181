#include "cli/apply.hpp"

#include "cli/each_pool.hpp"
#include "cli/files_format.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "files/plug_keeper.hpp"
#include "placement/converger.hpp"
#include "placement/kernel_access.hpp"
#include "policies/advice/claims_advice.hpp"
#include "pool/kernel_memory.hpp"
#include "pool/measurement.hpp"
#include "pool/status_builder.hpp"
#include "report/status_json.hpp"
#include "service/status.hpp"
#include "steps/undo.hpp"

namespace tierd {
namespace {

// Nobody may be watching free space once the command has ended. A daemon takes the room again.
Convergence converge(const Pool& pool, const Paths& paths, Surveyor& surveyor, const Lock& acting, Console& console) {
  const Store store(paths.state_dir);
  const auto access = kernel_access(paths, surveyor);
  const Clock clock;
  const auto give_space_back = [&] {
    const Filesystem now = refreshed(pool).filesystem;
    if (!has_stalled_member(now) && release_plugs_and_empty_chunks(now) > 0)
      request_from_daemon(paths, {{"command", "refresh"}, {"uuid", now.uuid}});
  };
  std::optional<Convergence> result;
  try {
    result = Converger(*access, store, clock).run(pool, acting, console);
  } catch (const Error&) {
    try {
      give_space_back();
    } catch (const Error&) {
      // The first failure is the one to report.
    }
    throw;
  }
  try {
    if (result->survey.layout && !result->survey.layout->file_chunks.empty()) give_space_back();
  } catch (const Error& error) {
    console.report({"release", "failed", std::string(error.what()) + "; run `tierd restore`", Severity::warning});
  }
  return std::move(*result);
}

}  // namespace

int apply_to(const Pool& pool, const Paths& paths, Console& console, const std::optional<FileCommand>& command) {
  const auto acting = console.wait_for_turn();
  if (!acting) return kNotReached;
  const Store store(paths.state_dir);
  undo_leftover(pool.filesystem, store, console, kPatienceForUndo);
  if (command || (pool.config.data && !pool.config.data->fast.empty())) write_out(pool.filesystem);
  Surveyor surveyor(
      store, FileMode::apply,
      [&] { return stop_signal_caught() || Lock::is_taken(pool.filesystem.uuid, Lock::Purpose::pausing); }, command);
  Convergence result = converge(pool, paths, surveyor, *acting, console);
  const Plan& plan = result.plan;
  Survey& survey = result.survey;
  if (const auto alert = notice_kernel(survey.memory, survey.kernel)) console.report(*alert);
  store.save(survey.uuid(), survey.stored, survey.memory);
  const auto skipped = surveyor.files.skipped(pool.filesystem);
  console.details.update({{"files", files_report(survey, skipped)},
                          {"moved_file_bytes", result.files_moved},
                          {"latency", gain_json(gain_of(survey))},
                          {"moves", result.moves},
                          {"moved_bytes", result.bytes_moved},
                          {"placement", placement_json(status_of(survey, plan).placement)}});
  for (const std::string& warning : survey.warnings) console.tell("warning: " + warning);
  if (result.moves > 0)
    console.tell("moved " + counted(result.moves, "chunk") + " holding " + size_text(result.bytes_moved));
  for (const Advice& advice : survey.advice) {
    if (!command && advice.code != kSkippedFilesAdvice)
      console.tell((advice.urgent ? "warning: " : "note: ") + advice.message + ". " + advice.remedy);
  }
  for (const std::string& line : skipped_lines(skipped)) console.tell(line);
  if (plan.state == PlacementState::pending && (!plan.steps.empty() || !plan.hints.empty())) {
    console.tell("stopped, with every device at its full size; still " + plan.reason);
  } else if (command && plan.state == PlacementState::converged) {
    console.tell(result.files_moved + result.bytes_moved > 0
                     ? "done: " + size_text(result.files_moved + result.bytes_moved) + " has moved"
                 : skipped.empty() ? "nothing was left to move; `tierd where` shows where the files are"
                                   : "nothing has moved");
  } else {
    console.tell(state_text(plan.state, plan.is_full) + ": " + plan.reason +
                 (plan.remedy.empty() ? "" : ". " + plan.remedy));
  }
  if (result.gain) console.tell_and_record(*result.gain);
  const auto is_missed = [&](const SkippedFile& file) {
    return file.was_named || !is_lasting(file.hindrance) || (command && file.hindrance != Hindrance::read_only);
  };
  if (survey.files.missing_paths > 0 || std::ranges::any_of(skipped, is_missed)) return kNotReached;
  return plan.state == PlacementState::converged || (plan.state == PlacementState::off && !command) ? kDone
                                                                                                    : kNotReached;
}

int apply_command(const Invocation& invocation) {
  if (invocation.dry_run) return plan_command(invocation);
  const Pools pools = named_or_listed(invocation, "apply");
  require_root("apply");
  return for_each_pool(pools, invocation, [&](const Pool& pool, Console& console) {
    const int code = apply_to(pool, invocation.paths, console);
    remember_mount_points({{pool}}, Store(invocation.paths.state_dir));
    return code;
  });
}

}  // namespace tierd
