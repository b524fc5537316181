#include "cli/selection.hpp"

#include "base/error.hpp"
#include "base/quantities.hpp"
#include "cli/terminal.hpp"
#include "service/json.hpp"
#include "service/report.hpp"
#include "service/undo.hpp"

namespace tierd {

Pools named_or_mounted(const Invocation& invocation, const Config& config) {
  Pools pools = find_pools(config, Store(invocation.paths.state_dir));
  return invocation.filesystem.empty() ? pools : Pools{{pools.named(invocation.filesystem)}};
}

Pools named_or_listed(const Invocation& invocation, const std::string& command) {
  const Config config = invocation.paths.load();
  Pools pools = named_or_mounted(invocation, config);
  if (!invocation.filesystem.empty()) return pools;
  if (config.filesystems.empty()) {
    throw UsageError(invocation.paths.config_path() + " lists no filesystem; name one, as in `tierd " + command +
                     " /srv/pool`");
  }
  std::erase_if(pools.mounted, [](const Pool& pool) { return !pool.managed; });
  return pools;
}

int for_each_pool(const Pools& pools, const Invocation& invocation,
                  const std::function<int(const Pool&, Console&)>& work) {
  catch_stop_signals();
  int code = kDone;
  bool changed = false;
  Json reports = Json::array();
  for (const Pool& pool : pools.mounted) {
    Console console(pool.filesystem, Store(invocation.paths.state_dir), invocation.json);
    std::string failure;
    try {
      code = worse(code, work(pool, console));
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      failure = error.what();
      console.clear_progress();
      complain(pool.filesystem.path() + ": " + failure);
      code = worse(code, dynamic_cast<const UndoBlocked*>(&error) != nullptr ? kNotReached : kFailed);
    }
    changed |= console.changed();
    reports.push_back(console.summary());
    reports.back()["error"] = or_null(failure);
  }
  for (const AbsentPool& pool : pools.absent) {
    if (!invocation.json) say(pool.match + ": skipped: " + pool.reason);
    code = worse(code, kNotReached);
  }
  if (invocation.json) {
    print(json_text({{"schema", kJsonSchema},
                     {"changed", changed},
                     {"filesystems", reports},
                     {"absent", absent_report(pools.absent)}},
                    2) +
          "\n");
  }
  return code;
}

std::optional<Seconds> duration_of(const Invocation& invocation) {
  if (invocation.duration.empty()) return std::nullopt;
  const Seconds duration = parse_duration(invocation.duration);
  if (duration <= 0) throw UsageError("--for needs a time above zero");
  return duration;
}

}  // namespace tierd
