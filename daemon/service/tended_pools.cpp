#include "service/tended_pools.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "policies/reads/tunables.hpp"
#include "service/fence_marker.hpp"
#include "service/report.hpp"

namespace tierd {

void TendedPools::adopt(const Pools& found) {
  std::map<std::string, Tended> current;
  for (const Pool& pool : found.mounted) {
    auto known = pools_.find(pool.filesystem.uuid);
    Tended& tended = current[pool.filesystem.uuid];
    if (known != pools_.end() && known->second.pool.filesystem.instance == pool.filesystem.instance) {
      tended = std::move(pools_.extract(known).mapped());
      tended.placement->update(pool);
      tended.reads->update(pool);
    } else {
      recorder_.log(pool.filesystem.path() + (pool.managed ? ": managing " : ": observing ") + pool.filesystem.uuid);
      tended.placement = std::make_unique<PlacementWorker>(pool, paths_, recorder_, dry_run_);
      tended.reads = std::make_unique<ReadWorker>(pool, paths_, recorder_, dry_run_);
    }
    tended.pool = pool;
  }
  for (auto& [uuid, gone] : std::exchange(pools_, std::move(current))) {
    recorder_.log(gone.pool.filesystem.path() + ": unmounted");
    put_reads_back(gone);
    gone.placement->ask_to_stop();
    retired_.push_back(std::move(gone.placement));
  }
  for (const AbsentPool& pool : found.absent) {
    if (std::ranges::find(absent_, pool.match, &AbsentPool::match) == absent_.end())
      recorder_.log("waiting for " + pool.match + ": " + pool.reason, Severity::warning);
  }
  absent_ = found.absent;
  recorder_.write([found](const Store& store) { remember_mount_points(found, store); });
}

Seconds TendedPools::tick(Seconds interval, bool going_down) {
  bool watch_closely = going_down;
  for (auto& [uuid, tended] : pools_) {
    const auto survey = tended.placement->board().survey();
    if (tended.reads->tick(survey, interval)) tended.placement->look_again();
    watch_fence(tended);
    tended.placement->set_going_down(going_down);
    tended.placement->tick();
    watch_closely |= !survey || tended.reads->monitor().needs_close_watch();
  }
  std::erase_if(retired_, [](const auto& worker) { return worker->stopped(); });
  return watch_closely ? std::min(interval, tunables::kCloseWatchInterval) : interval;
}

void TendedPools::watch_fence(Tended& tended) {
  const auto marker = read_fence_marker(tended.pool.filesystem.uuid);
  const auto alarm = marker ? marker->alarm(uptime()) : std::nullopt;
  if (std::exchange(tended.fence_alarmed, alarm.has_value()) == alarm.has_value()) return;
  recorder_.report(tended.pool.filesystem, alarm ? fence_alarm_event(*alarm) : fence_lifted_event());
  urgent_news_ = true;
}

void TendedPools::note_reload() {
  for (auto& [uuid, tended] : pools_) {
    tended.placement->look_again();
    tended.reads->reclaim();
  }
}

void TendedPools::note_hotplug(const std::set<std::string>& block_devices) {
  for (auto& [uuid, tended] : pools_) {
    const auto survey = tended.placement->board().survey();
    const auto affected = [&](const Member& member) {
      return member.block && block_devices.contains(member.block->name);
    };
    if (survey && std::ranges::any_of(survey->members, affected)) tended.placement->look_again();
  }
}

bool TendedPools::all_surveyed() const {
  return std::ranges::all_of(pools_, [](const auto& entry) { return entry.second.placement->board().has_report(); });
}

bool TendedPools::hold_up_shutdown() const {
  return std::ranges::any_of(pools_, [](const auto& entry) { return entry.second.placement->holds_up_shutdown(); });
}

// By the path alone, since asking the filesystem might wait on it.
bool TendedPools::would_wake_a_disk(const std::string& path) const {
  return std::ranges::any_of(pools_, [&](const auto& entry) {
    const auto holds_it = [&](const Mount& mount) { return mount.path != "/" && within(path, mount.path); };
    const Monitor& monitor = entry.second.reads->monitor();
    const auto spins = [](const auto& device) { return device.second.device_class() != DeviceClass::ssd; };
    return std::ranges::any_of(entry.second.pool.filesystem.mounts, holds_it) && !monitor.load().in_use() &&
           std::ranges::any_of(monitor.health(), spins);
  });
}

Json TendedPools::view(const std::vector<const Tended*>& pools) const {
  Json reports = Json::array();
  for (const Tended* tended : pools) {
    Json report = tended->placement->board().report();
    if (report.is_null()) continue;
    tended->reads->annotate(report);
    add_fences(report);
    if (!report["devices"].empty() && !report["devices"][0]["read_stats"].is_null()) add_read_stats(report);
    reports.push_back(std::move(report));
  }
  return {{"daemon", {{"running", true}, {"pid", getpid()}, {"dry_run", dry_run_}}},
          {"absent", absent_report(absent_)},
          {"filesystems", std::move(reports)}};
}

DaemonView TendedPools::view_of(const std::vector<Pool>& pools) const {
  std::vector<const Tended*> known;
  std::vector<Filesystem> filesystems;
  for (const Pool& pool : pools) {
    const auto found = pools_.find(pool.filesystem.uuid);
    if (found == pools_.end()) continue;
    known.push_back(&found->second);
    filesystems.push_back(found->second.pool.filesystem);
  }
  return {view(known), std::move(filesystems)};
}

Json TendedPools::status(bool refresh) {
  std::vector<const Tended*> all;
  for (auto& [uuid, tended] : pools_) {
    if (refresh) tended.placement->look_again();
    all.push_back(&tended);
  }
  return view(all);
}

Json TendedPools::answer(const Json& request, bool from_root, Seconds interval) {
  const std::string command = request.at("command");
  if (command == "status") return status(from_root && request.value("refresh", false));
  if (!from_root) throw Error("only root may ask that of the daemon");
  const auto tended = pools_.find(request.at("uuid"));
  if (tended == pools_.end() && command == "refresh") return Json::object();
  if (tended == pools_.end()) throw Error("the daemon has not seen this filesystem yet; try again");
  ReadWorker& reads = *tended->second.reads;
  if (command == "pin") {
    const Json& duration = request.at("seconds");
    reads.pin(parse_read_policy(request.at("policy").get<std::string>()).value_or(ReadPolicy{""}),
              duration.is_null() ? std::nullopt : std::optional(duration.get<Seconds>()));
  } else if (command == "unpin") {
    reads.unpin();
    reads.tick(tended->second.placement->board().survey(), interval);
  } else if (command == "refresh") {
    tended->second.placement->look_again();
  } else {
    throw Error("the daemon does not know this request; restart it after an upgrade");
  }
  return Json::object();
}

void TendedPools::put_reads_back(const Tended& tended) try {
  const Filesystem& filesystem = tended.pool.filesystem;
  tended.reads->finish(Sysfs(filesystem.uuid).instance() == filesystem.instance);
} catch (const Error& error) {
  recorder_.log(error.what(), Severity::warning);
}

bool TendedPools::finish() {
  for (auto& [uuid, tended] : pools_) tended.placement->ask_to_stop();
  for (auto& [uuid, tended] : pools_) put_reads_back(tended);
  bool clean = true;
  for (auto& [uuid, tended] : pools_) clean &= tended.placement->finish();
  return clean;
}

}  // namespace tierd
