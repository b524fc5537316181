#include "service/status_text.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "service/status.hpp"

namespace tierd {
namespace {

// By the caller's mount table, since a service has one of its own.
std::vector<Pool> pools_meant(pid_t caller, const std::string& spec, int mount_id) {
  Pools pools;
  for (Filesystem& filesystem : mounted_filesystems(std::to_string(caller)))
    pools.mounted.push_back({std::move(filesystem)});
  if (spec.empty()) return pools.mounted;
  if (!spec.starts_with('/')) return {pools.named(spec)};
  for (const Pool& pool : pools.mounted) {
    if (std::ranges::count(pool.filesystem.mounts, mount_id, &Mount::id) > 0) return {pool};
  }
  throw Error(spec + " is not a btrfs mount");
}

bool is_current(DaemonView& seen, const Filesystem& callers) {
  const auto own = std::ranges::find(seen.filesystems, callers.uuid, &Filesystem::uuid);
  return own != seen.filesystems.end() && own->instance == callers.instance && own->writable() == callers.writable() &&
         is_fresh(seen.view, *own);
}

}  // namespace

// `status` reports a config that has gone bad since the daemon read it.
void StatusText::check_config(const std::string& callers_file) {
  const Paths callers{.config_file = callers_file};
  if (callers.config_path() != paths_.config_path() || !paths_.config_path().starts_with('/'))
    throw Error("the daemon has another config");
  auto files = callers.config_files();
  if (files != last_valid_config_) config_from(files);
  last_valid_config_ = std::move(files);
}

std::string StatusText::answer(const Json& request, const ucred& caller) {
  if (caller.uid != 0 || request.at("version") != TIERD_VERSION) throw Error("only for root, and the same version");
  check_config(request.at("config"));
  const std::string spec = request.at("filesystem");
  const auto pools = pools_meant(caller.pid, spec, request.at("mount"));
  DaemonView seen = view_of_(pools);
  if (!std::ranges::all_of(pools, [&](const Pool& pool) { return is_current(seen, pool.filesystem); }))
    throw Error("the daemon's view is stale");
  if (!spec.empty()) seen.view["absent"].clear();
  const std::string text = write_status_(status_from(std::move(seen.view), pools, paths_), request.at("json"));
  return std::to_string(text.size()) + " " + text;
}

}  // namespace tierd
