// Checks the items of the block groups that were made during a step, and mends the stale ones; see block_group.hpp.
// An audit stays open, beside the locks, until it has found nothing wrong, so it outlives a process that is killed.
// The caller holds the pool's `acting` lock.
#pragma once

#include <functional>

#include "btrfs/btrfs.hpp"
#include "policies/core/event.hpp"

namespace tierd {

struct AuditReport {
  std::vector<Event> events;
  std::optional<std::string> damage;  // a mount has believed a stale item, so any write may destroy data
};

// Before a step. It does no I/O on the pool, and an audit that is still open just goes on.
void open_audit(const Filesystem& filesystem);
bool audit_is_open(const Filesystem& filesystem);
// For a step that has no undo record to tell of it after a reboot. It needs no commit: any that leaves a stale item
// also writes the mark.
void mark_audit_as_owed(int home);
// It is open, or marked. This may read from the pool.
bool audit_is_owed(const Filesystem& filesystem);
// After the step, with no fence up. Where all is well it only removes the mark, and does not commit. If no audit is
// open, as after a reboot, it checks the newest groups. `give_up` is asked only once something takes long.
AuditReport close_audit(const Filesystem& filesystem, const std::function<bool()>& give_up);

}  // namespace tierd
