#include <algorithm>

#include "cli/console.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "service/converger.hpp"
#include "service/undo.hpp"

namespace tierd {
namespace {

constexpr Seconds kPatience = 30;

int restore(const Filesystem& filesystem, const Store& store, Console& console) {
  const auto acting = wait_for_turn(filesystem, console);
  if (!acting) return kNotReached;
  undo_leftover(filesystem, store, console, kPatience);
  if (console.events().empty()) console.tell("nothing to restore");
  return kDone;
}

int report_unmounted(const Pools& pools, const Store& store) {
  int code = kDone;
  try {
    for (const auto& record : store.undo_records()) {
      if (std::ranges::any_of(pools.mounted, [&](const Pool& pool) { return pool.filesystem.uuid == record.first; }))
        continue;
      say("UUID=" + record.first + ": a move was interrupted; mount it and run `tierd restore` again");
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
  catch_stop_signals();
  const Store store(invocation.paths.state_dir);
  int code = kDone;
  for (const Pool& pool : pools.mounted) {
    try {
      Console console(pool.filesystem, store, false);
      code = worse(code, restore(pool.filesystem, store, console));
    } catch (const Error& error) {
      complain(pool.filesystem.path() + ": " + error.what());
      code = worse(code, dynamic_cast<const UndoBlocked*>(&error) != nullptr ? kNotReached : kFailed);
    }
  }
  if (pools.mounted.empty()) say("No btrfs filesystem is mounted.");
  return invocation.filesystem.empty() ? worse(code, report_unmounted(pools, store)) : code;
}

}  // namespace tierd
