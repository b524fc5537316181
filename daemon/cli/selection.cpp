#include "cli/selection.hpp"

#include "base/error.hpp"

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

}  // namespace tierd
