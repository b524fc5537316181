#include "steps/step_audit.hpp"

#include "btrfs/member_watch.hpp"
#include "levers/block_group_audit.hpp"
#include "levers/fence_lifter.hpp"

namespace tierd {

StepOutcome run_audited(const Filesystem& filesystem, Supervisor& supervisor,
                        const std::function<StepOutcome()>& step) {
  open_audit(filesystem);
  StepOutcome outcome;
  try {
    outcome = step();
  } catch (const UndoBlocked&) {
    throw;  // a fence is still up, and whoever lifts it closes the audit
  } catch (const Error&) {
    if (audit_is_open(filesystem) && Sysfs(filesystem.uuid).instance() == filesystem.instance)
      audit_new_chunks(filesystem, supervisor);
    throw;
  }
  // A stalled disk would hold the audit up for ever, so it stays open for the next step or `tierd restore`.
  if (outcome.end != StepEnd::degraded) audit_new_chunks(filesystem, supervisor);
  return outcome;
}

void audit_new_chunks(const Filesystem& filesystem, Supervisor& supervisor) {
  std::optional<MemberWatch> members;
  std::optional<Seconds> stopping_since;
  const AuditReport report = close_audit(filesystem, [&] {
    if (!members) {
      const Btrfs btrfs(filesystem);
      members.emplace(filesystem.uuid, read_members(filesystem.uuid, &btrfs));
    }
    if (!stopping_since && supervisor.stopping()) stopping_since = uptime();
    // An unmount often follows a stop, and then it is too late to mend.
    return members->sample().any() || (stopping_since && uptime() - *stopping_since > tunables::kGraceToMend);
  });
  for (const Event& event : report.events) supervisor.report(event);
  if (report.damage) throw Error(*report.damage);
}

}  // namespace tierd
