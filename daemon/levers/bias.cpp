#include "levers/bias.hpp"

#include "btrfs/patched.hpp"
#include "btrfs/undo_xattr.hpp"
#include "policies/roles/hints.hpp"

namespace tierd {
namespace {

std::vector<LoweredHint> read_lowered_hints(const Btrfs* btrfs, const PoolMemory& memory) {
  return lowered_hints_in(
      (btrfs != nullptr ? read_undo_xattr(*btrfs, kHintsAttribute) : std::nullopt).value_or(memory.lowered_hints));
}

std::optional<UndoRecord> find_fences(const Filesystem& filesystem, const Store& store) {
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
  const auto marker = read_fence_marker(filesystem.uuid);
  return marker ? std::optional(marker->record) : std::nullopt;
}

}  // namespace

// The resizes follow one another at once, since a queued command may take any gap between them.
std::optional<DevId> RaisedBias::raise(std::optional<Seconds> due) {
  raised_.hints = record_.hints;
  for (const LoweredHint& lowered : record_.hints) pool_.write_hint(lowered.devid, Role::prefer_none);
  if (!record_.fences.empty()) pool_.mark({record_, due});
  for (const FenceRecord& entry : record_.fences) {
    const Fence& fence = raised_.fences.emplace_back(entry).fence;
    const auto device = pool_.device(fence.devid);
    if (!device || device->uuid != entry.device_uuid || device->size != fence.from ||
        pool_.has_extent_beyond(fence.devid, fence.to) || !pool_.resize(fence.devid, fence.to))
      return fence.devid;
  }
  return std::nullopt;
}

std::vector<Event> RaisedBias::lift(Reporter& reporter, Seconds patience) {
  std::vector<Event> changes;
  const auto restore_hints = [&] {
    for (const auto& [id, uuid, usual] : std::exchange(raised_.hints, {})) {
      if (pool_.device(id).value_or(DeviceInfo{}).uuid != uuid || pool_.hint(id) != Role::prefer_none) continue;
      pool_.write_hint(id, usual);
      changes.push_back(
          as_change({"undo", "hint-restored", "changed " + describe(HintChange{id, Role::prefer_none, usual}),
                     Severity::info, id}));
    }
  };
  try {
    changes = lift_fences(pool_, clock_, raised_, reporter, patience);
  } catch (const UndoBlocked&) {
    restore_hints();
    throw;
  }
  raised_.fences.clear();
  restore_hints();
  return changes;
}

void write_undo(const Btrfs& btrfs, const Store& store, const UndoRecord& record) {
  store.save_undo(btrfs.uuid(), record.text());
  write_undo_xattr(btrfs, record.text());
  if (record.hints.empty()) return;
  store.save(btrfs.uuid(), {}, {.lowered_hints = to_text(record.hints)});
  write_undo_xattr(btrfs, to_text(record.hints), kHintsAttribute);
}

void drop_undo(const Btrfs& btrfs, const Store& store, Reporter& reporter) {
  if (read_undo_xattr(btrfs)) remove_undo_xattr(btrfs);
  try {
    if (has_hints(Sysfs(btrfs.uuid()))) {
      if (read_undo_xattr(btrfs, kHintsAttribute)) remove_undo_xattr(btrfs, kHintsAttribute);
      store.save(btrfs.uuid(), {.lowered_hints = store.memory(btrfs.uuid()).lowered_hints}, {});
    }
    store.drop_undo(btrfs.uuid());
  } catch (const Error& error) {
    reporter.report({"error", "database", error.what(), Severity::warning});
  }
}

std::optional<UndoRecord> find_leftover(const Filesystem& filesystem, const Store& store) {
  auto record = find_fences(filesystem, store);
  if (!has_hints(Sysfs(filesystem.uuid)) || !filesystem.writable()) return record;
  PoolMemory memory;
  try {
    memory = store.memory(filesystem.uuid);
  } catch (const Error&) {
    // The attribute is enough. A survey reports the database.
  }
  const Btrfs btrfs(filesystem);
  const auto hints = read_lowered_hints(&btrfs, memory);
  if (!hints.empty()) (record ? *record : record.emplace(UndoRecord{filesystem.uuid})).hints = hints;
  return record;
}

void substitute_original_hints(const Btrfs* btrfs, const PoolMemory& memory, std::vector<MemberDevice>& members) {
  for (const LoweredHint& lowered : read_lowered_hints(btrfs, memory)) {
    const auto member = std::ranges::find(members, lowered.uuid, &MemberDevice::uuid);
    if (member != members.end() && role_of_hint(member->hint) == Role::prefer_none)
      member->hint = static_cast<uint64_t>(lowered.hint);
  }
}

}  // namespace tierd
