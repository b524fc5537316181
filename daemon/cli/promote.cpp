// `tierd promote` and `tierd demote`.
#include <sys/stat.h>

#include "base/files.hpp"
#include "cli/apply.hpp"
#include "cli/each_pool.hpp"
#include "cli/files_format.hpp"
#include "cli/plan_format.hpp"
#include "cli/plan_report.hpp"
#include "cli/terminal.hpp"
#include "demand/surveyor.hpp"

namespace tierd {
namespace {

// Its last part may be a link that a user made, so only the folders before it are resolved.
std::string resolved_path(const std::string& typed) {
  std::string path = typed;
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  const auto whole = real_path(path);
  if (!whole) throw UsageError(typed + ": " + error_text(errno));
  struct stat status {};
  if (lstat(path.c_str(), &status) == 0 && S_ISLNK(status.st_mode))
    throw UsageError(typed + " is a symbolic link; if you mean what it leads to, name " + *whole);
  return *whole;
}

int show_plan(const Pool& pool, const FileCommand& command, const Invocation& invocation, Console& console) {
  const Store store(invocation.paths.state_dir);
  Surveyor surveyor(store, FileMode::report, stop_signal_caught, command);
  const Survey survey = surveyor.take(pool);
  Plan plan = plan_for(survey, {.max_steps = kStepsPlanned});
  if (plan.state == PlacementState::converged) plan.reason = "nothing needs to move";
  const auto skipped = surveyor.files.skipped(pool.filesystem);
  const Json report = plan_report(survey, plan);
  console.details = {{"placement", report["placement"]},
                     {"steps", report["steps"]},
                     {"summary", report["summary"]},
                     {"files", files_report(survey, skipped)}};
  if (!invocation.json) print(format_plan(survey, plan, skipped));
  return kDone;
}

int move_files(const Invocation& invocation, const std::string& word, Motive motive) {
  require_root(word);
  const Pools all = find_pools(invocation.paths.load(), Store(invocation.paths.state_dir));
  Pools named;
  std::map<std::string, FileCommand> commands;
  for (const std::string& typed : invocation.files) {
    const std::string path = resolved_path(typed);
    const Pool pool = all.named(path);
    try {
      FileRules().add(pool.filesystem, path, Rule::chosen);
    } catch (const UsageError& error) {
      throw UsageError(typed + ": " + error.what());
    }
    const auto [command, is_new] = commands.try_emplace(pool.filesystem.uuid, FileCommand{motive});
    if (is_new) named.mounted.push_back(pool);
    command->second.paths.push_back(path);
  }
  return for_each_pool(named, invocation, [&](const Pool& pool, Console& console) {
    const FileCommand& command = commands.at(pool.filesystem.uuid);
    if (motive == Motive::demoted_files && overlaps_fast(pool, command.paths))
      console.tell(
          "note: what `data.fast` lists will be promoted again; take it out of the config to keep it on the HDDs");
    if (motive == Motive::demoted_files && pool.config.data && pool.config.data->hot)
      console.tell("note: the daemon promotes hot files again; list them in `data.slow` to keep them on the HDDs");
    return invocation.dry_run ? show_plan(pool, command, invocation, console)
                              : apply_to(pool, invocation.paths, console, command);
  });
}

}  // namespace

int promote_command(const Invocation& invocation) { return move_files(invocation, "promote", Motive::fast_files); }

int demote_command(const Invocation& invocation) { return move_files(invocation, "demote", Motive::demoted_files); }

}  // namespace tierd
