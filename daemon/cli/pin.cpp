#include "base/text.hpp"
#include "cli/each_pool.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "host/lock.hpp"
#include "reads/read_control.hpp"
#include "service/status.hpp"

namespace tierd {
namespace {

Lock lock_for_steering(const Filesystem& filesystem) {
  auto lock = Lock::try_take(filesystem.uuid, Lock::Purpose::steering);
  if (!lock) throw Error("a daemon with another runtime folder steers its reads; pass the same --runtime-dir");
  return std::move(*lock);
}

}  // namespace

int pin_command(const Invocation& invocation) {
  const ReadPolicy policy = parse_read_policy(lower_case(invocation.policy)).value_or(ReadPolicy{""});
  if (const auto flaw = flaw_of(policy))
    throw UsageError("'" + invocation.policy + "' is not a usable policy: " + *flaw);
  const auto duration = invocation.duration;
  const Pools pools = named_or_mounted(invocation, {});
  require_root("pin");
  return for_each_pool(pools, invocation, [&](const Pool& pool, Console& console) {
    ReadControl control = ReadControl::on_file(pool.filesystem, invocation.paths.runtime_dir);
    if (const auto objection = control.objection_to(policy)) {
      console.tell("cannot pin " + policy.text() + ": " + *objection);
      return kNotReached;
    }
    const std::string message =
        "pinned reads to " + policy.text() + (duration ? " for " + duration_text(*duration) : " until `tierd unpin`");
    const Json request{
        {"command", "pin"}, {"uuid", pool.filesystem.uuid}, {"policy", policy.text()}, {"seconds", or_null(duration)}};
    if (request_from_daemon(invocation.paths, request)) {
      console.tell(message);
    } else if (duration) {
      console.tell("no daemon is running to end the pin; start it, or leave out --for");
      return kNotReached;
    } else {
      const Lock lock = lock_for_steering(pool.filesystem);
      control.pin({policy});
      console.report(as_change({"read-policy", "pin", message}));
    }
    return kDone;
  });
}

int unpin_command(const Invocation& invocation) {
  const Pools pools = named_or_mounted(invocation, {});
  require_root("unpin");
  return for_each_pool(pools, invocation, [&](const Pool& pool, Console& console) {
    if (request_from_daemon(invocation.paths, {{"command", "unpin"}, {"uuid", pool.filesystem.uuid}})) {
      console.tell("the read policy follows the config");
      return kDone;
    }
    const Lock lock = lock_for_steering(pool.filesystem);
    ReadControl control = ReadControl::on_file(pool.filesystem, invocation.paths.runtime_dir);
    for (const Event& change : control.restore()) console.report(change);
    if (!console.changed()) console.tell("reads are not pinned");
    return kDone;
  });
}

}  // namespace tierd
