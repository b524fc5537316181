// `tierd drain`.
#include "base/text.hpp"
#include "btrfs/patched.hpp"
#include "cli/apply.hpp"
#include "cli/each_pool.hpp"
#include "cli/plan_format.hpp"
#include "cli/plan_report.hpp"
#include "cli/terminal.hpp"
#include "demand/surveyor.hpp"
#include "policies/core/escaping.hpp"
#include "policies/model/commands.hpp"
#include "service/status.hpp"

namespace tierd {
namespace {

const Member& member_named(const Survey& survey, const std::string& device) {
  const auto id = parse_number(device);
  const auto number = id ? std::nullopt : device_number(device);
  const auto found = std::ranges::find_if(survey.members, [&](const Member& member) {
    return member.id == id || (member.block && member.block->number == number);
  });
  if (found != survey.members.end()) return *found;
  throw UsageError((id ? "devid " : "") + device + " is not a device of " + survey.pool.filesystem.path());
}

void save_drain(const Invocation& invocation, const Survey& survey, const PoolMemory& before, const PoolMemory& after) {
  Store(invocation.paths.state_dir).save(survey.uuid(), before, after);
  request_from_daemon(invocation.paths, {{"command", "refresh"}, {"uuid", survey.uuid()}});
}

int cancel_drain(const Survey& survey, DevId id, const Invocation& invocation, Console& console) {
  const auto drain = survey.memory.drains.find(id);
  if (drain == survey.memory.drains.end()) {
    console.tell(devids_text({id}) + " is not being drained");
    return kDone;
  }
  const auto acting = console.wait_for_turn();
  if (!acting) return kNotReached;
  // The hint would otherwise count as its owner's choice.
  if (survey.has_hints()) write_hint(Sysfs(survey.uuid()), id, drain->second.role);
  save_drain(invocation, survey, {.drains = {*drain}}, {});
  console.report(as_change({"drain", "cancelled",
                            devids_text({id}) + " is in use again; the daemon or " +
                                command_on("tierd apply", survey.conditions.mount) + " moves back what belongs there",
                            Severity::info, id}));
  return kDone;
}

int drain_device(const Pool& pool, const Invocation& invocation, Console& console) {
  const Store store(invocation.paths.state_dir);
  const Survey now = take_survey(pool, store);
  const Member& member = member_named(now, invocation.device);
  if (invocation.cancel) return cancel_drain(now, member.id, invocation, console);

  const std::pair drain(
      member.id, HintMemory{.role = member.choice.role,
                            .disk = {"", member.uuid, printable(member.block.value_or(BlockDevice{}).hardware_id)}});
  const Survey drained = take_survey(pool, store, {.drained = drain});
  const Plan plan = plan_for(drained, {.max_steps = kStepsPlanned});
  const bool cannot_begin =
      plan.steps.empty() && plan.state != PlacementState::converged && plan.state != PlacementState::pending;
  if (invocation.dry_run || cannot_begin) {
    const Json report = plan_report(drained, plan);
    console.details = {{"placement", report["placement"]}, {"steps", report["steps"]}, {"summary", report["summary"]}};
    if (!invocation.json) print(format_plan(drained, plan));
    if (cannot_begin) console.tell("nothing was changed");
    return invocation.dry_run ? kDone : kNotReached;
  }

  if (member.choice.source != RoleSource::drain) {
    save_drain(invocation, now, {}, {.drains = {drain}});
    console.report(as_change(
        {"drain", "begun", "draining " + devids_text({member.id}) + ", until it is removed or the drain is cancelled",
         Severity::info, member.id}));
  }
  const int code = apply_to(pool, invocation.paths, console);
  const std::string id = std::to_string(member.id);
  const Bytes left = Btrfs(pool.filesystem).device(member.id).value_or(DeviceInfo{}).allocated;
  console.tell(left > 0
                   ? "devid " + id + " still holds " + size_text(left) + " of chunks"
                   : "devid " + id + " is empty. Take it out with " +
                         command_on("btrfs device remove " + id, now.conditions.mount) + ", or use it again with " +
                         command_on("tierd drain --cancel " + id, now.conditions.mount));
  return left > 0 ? worse(code, kNotReached) : kDone;
}

}  // namespace

int drain_command(const Invocation& invocation) {
  if (!parse_number(invocation.device) && !device_number(invocation.device) && !invocation.filesystem.empty())
    throw UsageError(invocation.device + " is not a device; name the device first, and then the filesystem");
  if (invocation.filesystem.empty() && !device_number(invocation.device)) {
    throw UsageError(parse_number(invocation.device)
                         ? "a devid needs its filesystem, as in `tierd drain " + invocation.device + " /srv/pool`"
                         : invocation.device + " is not a block device");
  }
  const Pools all = find_pools(invocation.paths.load(), Store(invocation.paths.state_dir));
  const Pools named{{all.named(invocation.filesystem.empty() ? invocation.device : invocation.filesystem)}};
  require_root("drain");
  return for_each_pool(named, invocation,
                       [&](const Pool& pool, Console& console) { return drain_device(pool, invocation, console); });
}

}  // namespace tierd
