// Writes down how to undo a step, and undoes it. The caller holds the pool's `acting` lock.
#pragma once

#include "service/supervisor.hpp"
#include "store/undo_record.hpp"

namespace tierd {

// Something stands in the way for now. Nothing was harmed, and the record is kept.
class UndoBlocked : public Error {
 public:
  using Error::Error;
};

// How long a command waits for another exclusive operation to end.
inline constexpr Seconds kPatienceForUndo = 30;

UndoRecord undo_record_for(const std::vector<Fence>& fences, const Survey& survey);
void write_undo(const Btrfs& btrfs, const Store& store, const UndoRecord& record);
// Once its record is written. False, with nothing done, if the device is no longer as it was planned for.
bool raise_fence(const Btrfs& btrfs, const FenceRecord& record);

// Ends the record's balance, lifts its fences and drops it. Waits up to `patience` for another exclusive operation.
// Returns what it changed.
std::vector<Event> undo(const Btrfs& btrfs, const Store& store, const UndoRecord& record, Supervisor& supervisor,
                        Seconds patience);

// What an earlier process left, from the filesystem and from the database.
std::optional<UndoRecord> find_leftover(const Filesystem& filesystem, const Store& store);

// Undoes and reports it. True if there was anything.
bool undo_leftover(const Filesystem& filesystem, const Store& store, Supervisor& supervisor, Seconds patience);

}  // namespace tierd
