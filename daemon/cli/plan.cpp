#include "base/quantities.hpp"
#include "base/text.hpp"
#include "cli/files_format.hpp"
#include "cli/heat_watch.hpp"
#include "cli/plan_format.hpp"
#include "cli/plan_report.hpp"
#include "cli/purchase_format.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "demand/surveyor.hpp"
#include "host/lock.hpp"
#include "pool/measurement.hpp"
#include "report/status_json.hpp"
#include "steps/undo.hpp"

namespace tierd {

namespace {

std::vector<NewDisk> parse_disks(const std::string& text) {
  std::vector<NewDisk> disks;
  if (text.empty()) return disks;
  for (const std::string& item : split(text, ',')) {
    const auto parts = split(item, ':');
    const std::string word = lower_case(trimmed(parts.front()));
    const auto device_class = from_name<DeviceClass>(word == "nvme" ? "ssd" : word).value_or(DeviceClass::unknown);
    if (parts.size() != 2 || device_class == DeviceClass::unknown)
      throw UsageError("--add: '" + item + "' is not a disk such as ssd:500G, nvme:1T or hdd:8T");
    disks.push_back({device_class, parse_size(parts.back())});
    if (disks.back().size < tunables::kSmallestDevice)
      throw UsageError("--add: '" + item + "' is smaller than the 256 MiB that btrfs needs");
  }
  return disks;
}

// Another tierd's balance or resize is a step of this very plan, and no obstacle to it.
Plan remaining_plan(Survey& survey) {
  const bool is_at_work = survey.layout && Lock::is_taken(survey.uuid(), Lock::Purpose::acting);
  if (is_at_work && is_own_operation(survey.pool.filesystem)) survey.conditions.exclusive_operation.clear();
  Plan plan = plan_for(survey, {.max_steps = kStepsPlanned});
  if (is_at_work && !plan.steps.empty()) {
    plan.state = PlacementState::moving;
    plan.reason = "tierd is at work, and there is still " + plan.reason;
  }
  return plan;
}

// From the daemon's heat, or with --for from a watch of its own.
void add_predictions(Purchase& purchase, const Survey& survey, Bytes size, const Invocation& invocation) {
  std::deque<HeatWatch> watches(1);
  if (!invocation.duration && !daemons_heat(survey.pool, invocation.paths)) return;
  begin_watch(watches.front(), survey.pool, invocation.paths, !invocation.duration);
  watch_reads(watches, Store(invocation.paths.state_dir), invocation.duration.value_or(0));
  const HotFindings found = findings_of(watches.front(), 0);
  if (found.reads > 0)
    purchase.predictions = predict_reads(*survey.layout, purchase, size, found.metadata_reads / found.reads,
                                         [&](Bytes space) { return found.report.share_with(space); });
}

std::optional<Purchase> purchase_for(const Survey& survey, const std::vector<NewDisk>& disks,
                                     const Invocation& invocation) {
  if (!survey.layout || survey.conditions.mixed_block_groups) return std::nullopt;
  const Bytes small = survey.claims.small ? survey.claims.small_data
                                          : estimate_small_data(Btrfs(survey.pool.filesystem), *survey.layout);
  Purchase purchase = assess_purchase(*survey.layout, disks.size(), survey.pool.config.metadata_room, small);
  if (disks.empty()) return purchase;
  purchase.bulk = share_of(purchase.small_data, estimate_bulk_share(Btrfs(survey.pool.filesystem), *survey.layout));
  const auto ssd = std::ranges::find(disks, DeviceClass::ssd, &NewDisk::device_class);
  if (ssd != disks.end()) add_predictions(purchase, survey, ssd->size, invocation);
  return purchase;
}

Json whole_report(const Survey& survey, const Plan& plan, const std::optional<Purchase>& purchase) {
  Json report = plan_report(survey, plan);
  report["sizing"] = purchase ? purchase_report(*purchase) : Json();
  return report;
}

std::string whole_text(const Survey& survey, const Plan& plan, const std::vector<NewDisk>& disks,
                       const std::optional<Purchase>& purchase, const std::vector<SkippedFile>& skipped) {
  std::string text;
  for (const std::string& warning :
       {slowdown_warning(plan), survey.layout ? first_hdd_warning(disks, *survey.layout) : ""}) {
    if (!warning.empty()) text += wrapped(warning + ".", "Warning: ", 9);
  }
  if (!purchase) return text + format_plan(survey, plan, skipped);
  if (disks.empty()) return text + format_plan(survey, plan, skipped) + "\n" + format_sizing(*purchase, survey);
  return text + format_purchase(*purchase, disks, survey, plan) + format_plan(survey, plan, skipped);
}

}  // namespace

int plan_command(const Invocation& invocation) {
  const auto disks = parse_disks(invocation.add);
  if (!disks.empty() && invocation.filesystem.empty())
    throw UsageError("--add needs a filesystem, as in `tierd plan /srv/pool --add ssd:500G`");
  const Pools pools = invocation.dry_run ? named_or_listed(invocation, "apply --dry-run")
                                         : named_or_mounted(invocation, invocation.paths.load());
  require_root("plan");
  const Store store(invocation.paths.state_dir);
  Json plans = Json::array();
  std::vector<std::string> texts;
  for (const Pool& pool : pools.mounted) {
    Surveyor surveyor(store, FileMode::report);
    Survey survey = surveyor.take(pool, {.added = disks});
    const auto skipped = surveyor.files.skipped(pool.filesystem);
    const Plan plan = remaining_plan(survey);
    if (survey.layout && !disks.empty()) survey.free_space = plan.free_now;
    const auto purchase = purchase_for(survey, disks, invocation);
    if (invocation.json) {
      plans.push_back(whole_report(survey, plan, purchase));
      plans.back()["files"] = files_report(survey, skipped);
    } else {
      texts.push_back(whole_text(survey, plan, disks, purchase, skipped));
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
