// A bias decides on which devices the next chunk is made: by fences, by lowered hints, or by both. Standing or brief,
// it is described by its undo record. Raising and lifting use no database and no log.
#pragma once

#include "btrfs/members.hpp"
#include "levers/fence_lifter.hpp"
#include "store/store.hpp"

namespace tierd {

class RaisedBias {
 public:
  // With `is_up`, it takes over one that another process raised.
  RaisedBias(BiasedPool& pool, Clock& clock, const UndoRecord& record, bool is_up)
      : pool_(pool),
        clock_(clock),
        record_(record),
        raised_(is_up ? record : UndoRecord{record.filesystem_uuid, {}, record.balanced_chunk}) {}

  bool is_up() const { return !raised_.fences.empty() || !raised_.hints.empty(); }
  // Once the record is written. It stops at a device that is no longer as it was planned for, and returns that.
  // `due` is when the fences should be down again.
  std::optional<DevId> raise(std::optional<Seconds> due);
  // Returns what it changed; see lift_fences(). It leaves alone a hint that someone has changed since.
  std::vector<Event> lift(Reporter& reporter, Seconds patience);

 private:
  BiasedPool& pool_;
  Clock& clock_;
  const UndoRecord record_;
  UndoRecord raised_;  // with only what may be up
};

// Each is kept in the database and on the filesystem. The caller holds the pool's `acting` lock to write or drop one.
void write_undo(const Btrfs& btrfs, const Store& store, const UndoRecord& record);
void drop_undo(const Btrfs& btrfs, const Store& store, Reporter& reporter);  // once the bias is lifted
// What an earlier process left, with only those hints that this kernel can set back.
std::optional<UndoRecord> find_leftover(const Filesystem& filesystem, const Store& store);

// From the filesystem if it is given, or else from the database's copy. Plans are made as if no bias were up.
void substitute_original_hints(const Btrfs* btrfs, const PoolMemory& memory, std::vector<MemberDevice>& members);

}  // namespace tierd
