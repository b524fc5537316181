#include <algorithm>

#include "cli/console.hpp"
#include "cli/each_pool.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "files/gap_keeper.hpp"
#include "files/plug_keeper.hpp"
#include "reads/read_control.hpp"
#include "steps/undo.hpp"

namespace tierd {
namespace {

int restore(const Filesystem& filesystem, const Paths& paths, Console& console) {
  const auto acting = console.wait_for_turn();
  if (!acting) return kNotReached;
  undo_leftover(filesystem, Store(paths.state_dir), console, kPatienceForUndo);
  drop_parked_reserve(filesystem, console);
  if (const Bytes freed = release_write_room(filesystem) + release_plugs_and_empty_chunks(filesystem); freed > 0)
    console.report(
        as_change({"undo", "plugs-released", "freed " + size_text(freed) + " that tierd had kept for files"}));
  drop_empty_home(filesystem, console);
  // A running daemon puts its own read settings back when it stops.
  if (const auto steering = Lock::try_take(filesystem.uuid, Lock::Purpose::steering)) {
    ReadControl control = ReadControl::on_file(filesystem, paths.runtime_dir);
    for (const Event& change : control.restore()) console.report(change);
  }
  if (!console.changed()) console.tell("nothing to restore");
  return kDone;
}

int report_unmounted(const Pools& pools, const Store& store) {
  int code = kDone;
  try {
    for (const auto& record : store.undo_records()) {
      if (std::ranges::any_of(pools.mounted, [&](const Pool& pool) { return pool.filesystem.uuid == record.first; }))
        continue;
      complain("UUID=" + record.first + ": a move was interrupted; mount it and run `tierd restore` again");
      code = kNotReached;
    }
  } catch (const Error& error) {
    complain(std::string("warning: ") + error.what());
  }
  return code;
}

}  // namespace

int restore_command(const Invocation& invocation) {
  // No config is read: a broken one must not stand in the way of recovery.
  const Pools pools = named_or_mounted(invocation, {});
  require_root("restore");
  const Store store(invocation.paths.state_dir);
  const int code = for_each_pool(pools, invocation, [&](const Pool& pool, Console& console) {
    return restore(pool.filesystem, invocation.paths, console);
  });
  if (pools.mounted.empty() && !invocation.json) say("No btrfs filesystem is mounted.");
  return invocation.filesystem.empty() ? worse(code, report_unmounted(pools, store)) : code;
}

}  // namespace tierd
