#include "cli/plan_format.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "service/report.hpp"

namespace tierd {

int plan_command(const Invocation& invocation) {
  const Pools pools = named_or_mounted(invocation, invocation.paths.load());
  require_root("plan");
  const Store store(invocation.paths.state_dir);
  Json plans = Json::array();
  std::vector<std::string> texts;
  for (const Pool& pool : pools.mounted) {
    const Survey survey = take_survey(pool, store);
    const Plan plan = plan_for(survey, {.max_steps = kStepsPlanned});
    if (invocation.json) {
      plans.push_back(plan_report(survey, plan));
    } else {
      texts.push_back(format_plan(survey, plan));
    }
  }
  if (invocation.json) {
    print(json_text(Json{{"schema", kJsonSchema}, {"filesystems", plans}, {"absent", absent_report(pools.absent)}}, 2) +
          "\n");
    return kDone;
  }
  print(texts.empty() ? "No btrfs filesystem is mounted.\n" : join(texts, "\n"));
  for (const AbsentPool& pool : pools.absent) say(pool.match + ": " + pool.reason);
  return kDone;
}

}  // namespace tierd
