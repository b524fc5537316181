#include "service/status.hpp"

#include <poll.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "cli/selection.hpp"
#include "cli/status_format.hpp"
#include "cli/terminal.hpp"
#include "demand/surveyor.hpp"
#include "reads/monitor.hpp"
#include "report/status_json.hpp"

namespace tierd {
namespace {

constexpr Seconds kRefreshInterval = 1;

// With no daemon to ask, the watch samples the disks itself.
void add_own_samples(Status& status, const Invocation& invocation, std::map<std::string, Monitor>& monitors) {
  for (PoolStatus& pool : status.filesystems) {
    const auto [entry, is_new] = monitors.try_emplace(pool.uuid);
    if (is_new) {
      const Store store(invocation.paths.state_dir);
      entry->second.follow(
          take_survey(find_pools(invocation.paths.load(), store).named("UUID=" + entry->first), store));
    }
    entry->second.sample(kRefreshInterval);
    entry->second.annotate(pool);
  }
}

bool output_is_closed() {
  pollfd output{.fd = STDOUT_FILENO};
  return poll(&output, 1, 0) > 0;
}

void watch(const Invocation& invocation) {
  catch_stop_signals();
  std::map<std::string, Monitor> monitors;
  for (; !stop_signal_caught() && !output_is_closed(); sleep_for(kRefreshInterval)) {
    Status status = gather_status(invocation.paths, invocation.filesystem);
    if (!status.daemon.running) add_own_samples(status, invocation, monitors);
    print(invocation.json
              ? json_text(status_json(status, problems_in(status))) + "\n"
              : (output_is_terminal() ? "\033[H\033[J" : "\n") + format_live_status(status, problems_in(status)));
  }
}

}  // namespace

int status_command(const Invocation& invocation) {
  if (invocation.watch) {
    watch(invocation);
    return kDone;
  }
  const Status status = gather_status(invocation.paths, invocation.filesystem);
  const auto problems = problems_in(status);
  print(invocation.json ? json_text(status_json(status, problems), 2) + "\n"
                        : format_status(status, problems, invocation.verbose));
  return kDone;
}

}  // namespace tierd
