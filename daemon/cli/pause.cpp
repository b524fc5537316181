#include "pool/pause.hpp"

#include "base/clock.hpp"
#include "cli/each_pool.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "service/status.hpp"
#include "steps/undo.hpp"

namespace tierd {
namespace {

Pools record_pause(const Invocation& invocation, const std::string& command, std::optional<Seconds> until) {
  Pools pools = named_or_mounted(invocation, {});
  require_root(command);
  set_pause(Store(invocation.paths.state_dir),
            invocation.filesystem.empty() ? kEveryFilesystem : pools.mounted.front().filesystem.uuid, until);
  if (pools.mounted.empty()) say("No btrfs filesystem is mounted; it applies to those that will be.");
  return pools;
}

// A pause also ends a walk of the files, which holds no lock.
void tell_daemon(const Invocation& invocation, const Pool& pool, bool interrupts = false) {
  request_from_daemon(invocation.paths,
                      {{"command", "refresh"}, {"uuid", pool.filesystem.uuid}, {"interrupt", interrupts}});
}

}  // namespace

int pause_command(const Invocation& invocation) {
  const Seconds until = wall_time() + invocation.duration.value_or(kUntilResumed);
  return for_each_pool(record_pause(invocation, "pause", until), invocation, [&](const Pool& pool, Console& console) {
    std::optional<Lock> pausing;
    while (!(pausing = Lock::try_take(pool.filesystem.uuid, Lock::Purpose::pausing)) && !console.stopping())
      sleep_for(0.01);
    auto acting = console.wait_for_turn();
    if (!acting) return kNotReached;
    undo_leftover(pool.filesystem, Store(invocation.paths.state_dir), console, kPatienceForUndo);
    drop_parked_reserve(pool.filesystem, console);
    acting.reset();
    tell_daemon(invocation, pool, true);
    console.report(
        {"pause", "paused", "moves are paused " + pause_text(until) + "; none is running, and no device is shrunk"});
    return kDone;
  });
}

int resume_command(const Invocation& invocation) {
  return for_each_pool(record_pause(invocation, "resume", std::nullopt), invocation,
                       [&](const Pool& pool, Console& console) {
                         tell_daemon(invocation, pool);
                         console.report({"pause", "resumed", "moves may go on"});
                         return kDone;
                       });
}

}  // namespace tierd
