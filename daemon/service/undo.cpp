#include "service/undo.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/clock.hpp"
#include "kernel/note.hpp"
#include "kernel/sysfs.hpp"
#include "kernel/trees.hpp"

namespace tierd {
namespace {

// Long enough for a killed balance to let go, short enough not to hold up a shutdown.
constexpr Seconds kGraceWhenStopping = 10;

// False if someone else resized it meanwhile.
bool resize_when_free(const Btrfs& btrfs, const Fence& fence, Supervisor& supervisor, Seconds patience) {
  const Seconds began = uptime();
  for (bool told = false;; sleep_for(tunables::kWatchInterval)) {
    try {
      if (btrfs.device(fence.devid).value_or(DeviceInfo{}).size != fence.to) return false;
      btrfs.resize(fence.devid, fence.from);
      return true;
    } catch (const Busy&) {
      const std::string problem = fmt::format("devid {} stays shrunk until another operation ({}) ends", fence.devid,
                                              Sysfs(btrfs.uuid()).exclusive_operation());
      const Seconds waited = uptime() - began;
      if (waited > (supervisor.stopping() ? std::min(patience, kGraceWhenStopping) : patience)) {
        throw UndoBlocked(problem + "; then run `tierd restore`");
      }
      if (waited > 2 && !std::exchange(told, true))
        supervisor.report({"undo", "busy", problem, Severity::warning, fence.devid});
    }
  }
}

std::optional<Event> lift(const Btrfs& btrfs, const FenceRecord& record, Supervisor& supervisor, Seconds patience) {
  const Fence& fence = record.fence;
  const auto device = btrfs.device(fence.devid);
  if (!device || device->uuid != record.device_uuid || device->size == fence.from) return std::nullopt;
  if (device->size != fence.to) {
    return Event{
        "undo", "resized-by-another",
        fmt::format("devid {} was resized by someone else after tierd shrank it, and is left at {} bytes; it had {}",
                    fence.devid, device->size, fence.from),
        Severity::warning, fence.devid};
  }
  if (Sysfs(btrfs.uuid()).missing(fence.devid)) {
    throw UndoBlocked(
        fmt::format("devid {} is shrunk and missing; once it is back or replaced, run `tierd restore`", fence.devid));
  }
  if (!resize_when_free(btrfs, fence, supervisor, patience)) return lift(btrfs, record, supervisor, patience);
  return Event{"undo",
               "fence-lifted",
               fmt::format("devid {} is back at its size of {}", fence.devid, size_text(fence.from)),
               Severity::info,
               fence.devid,
               {{"size", real(fence.from)}, {"fenced", real(fence.to)}}};
}

}  // namespace

UndoRecord undo_record_for(const std::vector<Fence>& fences, const Survey& survey) {
  UndoRecord record{.filesystem_uuid = survey.uuid()};
  for (const Fence& fence : fences)
    record.fences.push_back({fence, std::ranges::find(survey.members, fence.devid, &Member::id)->uuid});
  return record;
}

bool raise_fence(const Btrfs& btrfs, const FenceRecord& record) {
  const Fence& fence = record.fence;
  const auto device = btrfs.device(fence.devid);
  if (!device || device->uuid != record.device_uuid || device->size != fence.from ||
      has_extent_beyond(btrfs, fence.devid, fence.to))
    return false;
  btrfs.resize(fence.devid, fence.to);
  return true;
}

void write_undo(const Btrfs& btrfs, const Store& store, const UndoRecord& record) {
  store.save_undo(btrfs.uuid(), record.text());
  write_note(btrfs, record.text());
}

std::vector<Event> undo(const Btrfs& btrfs, const Store& store, const UndoRecord& record, Supervisor& supervisor,
                        Seconds patience) {
  std::vector<Event> changes;
  if (record.balanced_chunk && btrfs.chunk_being_balanced() == record.balanced_chunk) {
    btrfs.cancel_balance();
    changes.push_back({"undo", "balance-cancelled",
                       fmt::format("cancelled tierd's own balance of chunk {}", *record.balanced_chunk)});
  }
  // One device's trouble must not keep the others shrunk.
  std::exception_ptr trouble;
  for (const FenceRecord& fence : record.fences) {
    try {
      if (const auto change = lift(btrfs, fence, supervisor, trouble ? 0 : patience)) changes.push_back(*change);
    } catch (const Error&) {
      trouble = std::current_exception();
    }
  }
  if (trouble) std::rethrow_exception(trouble);
  if (read_note(btrfs)) remove_note(btrfs);
  try {
    store.drop_undo(btrfs.uuid());
  } catch (const Error& error) {
    supervisor.report({"error", "database", error.what(), Severity::warning});
  }
  return changes;
}

std::optional<UndoRecord> find_leftover(const Filesystem& filesystem, const Store& store) {
  std::vector<std::string> texts;
  try {
    if (const auto note = read_note(Btrfs(filesystem))) texts.push_back(*note);
  } catch (const Error&) {
    // One that was forced read-only may be unable to read anything.
    if (filesystem.writable()) throw;
  }
  try {
    if (const auto records = store.undo_records(); records.contains(filesystem.uuid))
      texts.push_back(records.at(filesystem.uuid));
  } catch (const Error&) {
    // The note is enough: it is on the disks before any fence is. A survey reports the database.
  }
  for (const std::string& text : texts) {
    // A record that names another filesystem came along in a copy.
    if (UndoRecord record = UndoRecord::parse(text); record.filesystem_uuid == filesystem.uuid) return record;
  }
  return std::nullopt;
}

bool undo_leftover(const Filesystem& filesystem, const Store& store, Supervisor& supervisor, Seconds patience) {
  const auto record = find_leftover(filesystem, store);
  if (!record) return false;
  if (!filesystem.writable()) {
    throw UndoBlocked(
        "an interrupted move cannot be undone while the filesystem is read-only; mount it read-write and run `tierd "
        "restore`");
  }
  const Btrfs btrfs(filesystem);
  for (const Event& change : undo(btrfs, store, *record, supervisor, patience)) supervisor.report(change);
  btrfs.commit();
  return true;
}

}  // namespace tierd
