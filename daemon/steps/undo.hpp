// Undoes what an interrupted step has left. The caller holds the pool's `acting` lock.
#pragma once

#include "levers/bias.hpp"
#include "steps/supervisor.hpp"

namespace tierd {

// How long a command waits for another exclusive operation to end.
inline constexpr Seconds kPatienceForUndo = 30;

// Whether no exclusive operation runs, or only one that the undo record on the filesystem accounts for.
bool is_own_operation(const Filesystem& filesystem);
// Undoes and reports it, and audits the chunks that it made. Waits up to `patience` for another exclusive operation.
void undo_leftover(const Filesystem& filesystem, const Store& store, Supervisor& supervisor, Seconds patience);
// Removes the reserve that a resting daemon keeps, if there is one.
void drop_parked_reserve(const Filesystem& filesystem, Supervisor& supervisor);
// Removes tierd's own subvolume, if an interrupted step has left it empty.
void drop_empty_home(const Filesystem& filesystem, Supervisor& supervisor);

}  // namespace tierd
