#include "placement/undo.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "kernel/block_group_audit.hpp"
#include "kernel/patched.hpp"
#include "kernel/plugs.hpp"
#include "kernel/reserve.hpp"
#include "kernel/undo_xattr.hpp"
#include "placement/step_audit.hpp"
#include "pool/fence_marker.hpp"
#include "pool/lowered_hints.hpp"

namespace tierd {
namespace {

// Only those that this kernel can set back.
LoweredHints hints_to_restore(const Filesystem& filesystem, const Store& store) {
  if (!has_hints(Sysfs(filesystem.uuid)) || !filesystem.writable()) return {};
  PoolMemory memory;
  try {
    memory = store.memory(filesystem.uuid);
  } catch (const Error&) {
    // The attribute is enough. A survey reports the database.
  }
  return read_lowered_hints(Btrfs(filesystem), memory);
}

}  // namespace

UndoRecord undo_record_for(const std::vector<Fence>& fences, const Survey& survey) {
  UndoRecord record{.filesystem_uuid = survey.uuid()};
  for (const Fence& fence : fences)
    record.fences.push_back({fence, survey.members[place_of(fence.devid, survey.members)].uuid});
  return record;
}

void write_undo(const Btrfs& btrfs, const Store& store, const UndoRecord& record) {
  store.save_undo(btrfs.uuid(), record.text());
  write_undo_xattr(btrfs, record.text());
}

void drop_undo(const Btrfs& btrfs, const Store& store, Supervisor& supervisor) {
  if (read_undo_xattr(btrfs)) remove_undo_xattr(btrfs);
  try {
    if (has_hints(Sysfs(btrfs.uuid()))) drop_lowered_hints_record(btrfs, store);
    store.drop_undo(btrfs.uuid());
  } catch (const Error& error) {
    supervisor.report({"error", "database", error.what(), Severity::warning});
  }
}

std::optional<UndoRecord> find_leftover(const Filesystem& filesystem, const Store& store) {
  std::vector<std::string> texts;
  try {
    if (const auto note = read_undo_xattr(Btrfs(filesystem))) texts.push_back(*note);
  } catch (const Error&) {
    // One that was forced read-only may be unable to read anything.
    if (filesystem.writable()) throw;
  }
  try {
    if (const auto records = store.undo_records(); records.contains(filesystem.uuid))
      texts.push_back(records.at(filesystem.uuid));
  } catch (const Error&) {
    // The attribute is enough: it is on the disks before any fence is. A survey reports the database.
  }
  for (const std::string& text : texts) {
    // A record that names another filesystem came along in a copy.
    if (UndoRecord record = UndoRecord::parse(text); record.filesystem_uuid == filesystem.uuid) return record;
  }
  // Someone may have undone it by hand, and left only this.
  if (const auto marker = read_fence_marker(filesystem.uuid)) return marker->record;
  return hints_to_restore(filesystem, store).empty() ? std::nullopt : std::optional(UndoRecord{filesystem.uuid});
}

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
    if (filesystem.writable() && audit_is_open(filesystem)) audit_new_chunks(filesystem, supervisor);
    return;
  }
  if (!filesystem.writable()) {
    throw UndoBlocked(
        "an interrupted move cannot be undone while the filesystem is read-only; mount it read-write and run `tierd "
        "restore`");
  }
  const Btrfs btrfs(filesystem);
  for (const Event& change : restore_hints(btrfs, hints_to_restore(filesystem, store))) supervisor.report(change);
  for (const Event& change : lift_fences(btrfs, *record, supervisor, patience)) supervisor.report(change);
  // Before the record goes, since after a reboot nothing else tells that a step was cut short.
  audit_new_chunks(filesystem, supervisor);
  drop_undo(btrfs, store, supervisor);
  btrfs.commit();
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
