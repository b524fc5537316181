#include "steps/undo.hpp"

#include "base/clock.hpp"
#include "btrfs/undo_xattr.hpp"
#include "levers/block_group_audit.hpp"
#include "levers/mounted_pool.hpp"
#include "levers/plugs.hpp"
#include "levers/reserve.hpp"
#include "steps/step_audit.hpp"

namespace tierd {

bool is_own_operation(const Filesystem& filesystem) {
  const Btrfs btrfs(filesystem);
  // One step may give way to the next between two of these looks.
  for (int look = 0; look < 3; ++look) {
    const std::string operation = Sysfs(filesystem.uuid).exclusive_operation();
    const auto note = read_undo_xattr(btrfs);
    const UndoRecord record = note ? UndoRecord::parse(*note) : UndoRecord{};
    if (operation.empty() || (operation == "resize" && !record.fences.empty())) return true;
    if (operation == "balance" && record.balanced_chunk && btrfs.chunk_being_balanced() == record.balanced_chunk)
      return true;
    sleep_for(tunables::kWatchInterval);
  }
  return false;
}

void undo_leftover(const Filesystem& filesystem, const Store& store, Supervisor& supervisor, Seconds patience) {
  const auto record = find_leftover(filesystem, store);
  if (!record) {
    // A step that rewrites files has no undo record.
    if (filesystem.writable() && audit_is_owed(filesystem)) audit_new_chunks(filesystem, supervisor);
    return;
  }
  if (!filesystem.writable()) {
    throw UndoBlocked(
        "an interrupted move cannot be undone while the filesystem is read-only; mount it read-write and run `tierd "
        "restore`");
  }
  MountedPool pool(filesystem);
  Clock clock;
  for (const Event& change : RaisedBias(pool, clock, *record, true).lift(supervisor, patience))
    supervisor.report(change);
  // Before the record goes, since after a reboot nothing else tells that a step was cut short.
  audit_new_chunks(filesystem, supervisor);
  drop_undo(pool.btrfs(), store, supervisor);
  pool.commit();
}

void drop_empty_home(const Filesystem& filesystem, Supervisor& supervisor) {
  if (!filesystem.writable()) return;
  const Btrfs btrfs(filesystem);
  Plugs plugs(btrfs, Plugs::Access::read);
  if (!plugs.home_is_empty()) return;
  plugs.remove_home_if_empty();
  supervisor.report(
      as_change({"undo", "home-removed", std::string("cleared away what an interrupted step left in ") + kHomeName}));
}

void drop_parked_reserve(const Filesystem& filesystem, Supervisor& supervisor) {
  if (filesystem.writable() && remove_parked_reserve(Btrfs(filesystem)))
    supervisor.report(as_change({"undo", "reserve-released", "released the reserve that was kept between moves"}));
}

}  // namespace tierd
