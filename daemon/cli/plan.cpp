#include "base/quantities.hpp"
#include "base/text.hpp"
#include "cli/plan_format.hpp"
#include "cli/plan_report.hpp"
#include "cli/purchase_format.hpp"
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

std::optional<Purchase> purchase_for(const Survey& survey) {
  if (!survey.layout || survey.conditions.mixed_block_groups) return std::nullopt;
  const Bytes small = survey.claims.small ? survey.claims.small_data
                                          : estimate_small_data(Btrfs(survey.pool.filesystem), *survey.layout);
  return assess_purchase(*survey.layout, survey.claims, small);
}

Json whole_report(const Survey& survey, const Plan& plan, const std::vector<NewDisk>& disks) {
  Json report = plan_report(survey, plan);
  const auto purchase = purchase_for(survey);
  report["sizing"] = purchase ? purchase_report(*purchase) : Json();
  if (purchase && !disks.empty()) report["purchase"] = purchase_report(*purchase);
  return report;
}

std::string whole_text(const Survey& survey, const Plan& plan, const std::vector<NewDisk>& disks) {
  std::string text;
  for (const std::string& warning :
       {slowdown_warning(plan), survey.layout ? first_hdd_warning(disks, *survey.layout) : ""}) {
    if (!warning.empty()) text += wrapped(warning + ".", "Warning: ", 9);
  }
  const auto purchase = purchase_for(survey);
  if (!purchase) return text + format_plan(survey, plan);
  if (disks.empty()) return text + format_plan(survey, plan) + "\n" + format_sizing(*purchase, survey);
  return text + format_purchase(*purchase, disks, survey, plan) + format_plan(survey, plan);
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
    Survey survey = take_survey(pool, store, {.added = disks});
    const Plan plan = plan_for(survey, {.max_steps = kStepsPlanned});
    if (survey.layout && !disks.empty()) survey.free_space = plan.free_now;
    if (invocation.json) {
      plans.push_back(whole_report(survey, plan, disks));
    } else {
      texts.push_back(whole_text(survey, plan, disks));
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
