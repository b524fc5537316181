#include "cli/each_pool.hpp"

#include "cli/terminal.hpp"
#include "report/status_json.hpp"
#include "steps/undo.hpp"

namespace tierd {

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
      code = worse(code, dynamic_cast<const UndoBlocked*>(&error) != nullptr ||
                                 dynamic_cast<const Interrupted*>(&error) != nullptr
                             ? kNotReached
                             : kFailed);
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
                     {"absent", absent_json(pools.absent)}},
                    2) +
          "\n");
  }
  return code;
}

}  // namespace tierd
