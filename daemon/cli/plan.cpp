#include "base/quantities.hpp"
#include "base/text.hpp"
#include "cli/plan_format.hpp"
#include "cli/plan_report.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "report/status_json.hpp"

namespace tierd {

namespace {

std::vector<NewDisk> parse_disks(const std::string& text) {
  std::vector<NewDisk> disks;
  if (text.empty()) return disks;
  for (const std::string& item : split(text, ',')) {
    const auto parts = split(item, ':');
    const auto device_class = from_name<DeviceClass>(lower_case(trimmed(parts.front()))).value_or(DeviceClass::unknown);
    if (parts.size() != 2 || device_class == DeviceClass::unknown)
      throw UsageError("--add: '" + item + "' is not a disk such as ssd:500G or hdd:8T");
    disks.push_back({device_class, parse_size(parts.back())});
    if (disks.back().size < tunables::kSmallestDevice)
      throw UsageError("--add: '" + item + "' is smaller than the 256 MiB that btrfs needs");
  }
  return disks;
}

}  // namespace

int plan_command(const Invocation& invocation) {
  const auto disks = parse_disks(invocation.add);
  if (!disks.empty() && invocation.filesystem.empty())
    throw UsageError("--add needs a filesystem, as in `tierd plan /srv/pool --add ssd:500G`");
  const Pools pools = named_or_mounted(invocation, invocation.paths.load());
  require_root("plan");
  const Store store(invocation.paths.state_dir);
  Json plans = Json::array();
  std::vector<std::string> texts;
  for (const Pool& pool : pools.mounted) {
    Survey survey = take_survey(pool, store);
    const bool buying = survey.layout && !disks.empty();
    if (buying) {
      survey.layout = with_disks(*survey.layout, disks);
      survey.advice = advice_for(survey);
    }
    const Plan plan = plan_for(survey, {.max_steps = kStepsPlanned});
    if (buying) survey.free_space = plan.free_now;
    if (invocation.json) {
      plans.push_back(plan_report(survey, plan));
      if (buying) plans.back()["purchase"] = purchase_report(assess_purchase(*survey.layout));
    } else {
      texts.push_back((buying ? format_purchase(assess_purchase(*survey.layout), *survey.layout, plan) : "") +
                      format_plan(survey, plan));
    }
  }
  if (invocation.json) {
    print(json_text(Json{{"schema", kJsonSchema}, {"filesystems", plans}, {"absent", absent_json(pools.absent)}}, 2) +
          "\n");
    return kDone;
  }
  print(texts.empty() ? "No btrfs filesystem is mounted.\n" : join(texts, "\n"));
  for (const AbsentPool& pool : pools.absent) say(pool.match + ": " + pool.reason);
  return kDone;
}

}  // namespace tierd
