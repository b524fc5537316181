#include "service/pool_registry.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "levers/fence_marker.hpp"
#include "policies/reads/tunables.hpp"
#include "pool/status_builder.hpp"

namespace tierd {

void PoolRegistry::adopt(const Pools& found) {
  std::map<std::string, Entry> current;
  for (const Pool& pool : found.mounted) {
    auto known = pools_.find(pool.filesystem.uuid);
    Entry& entry = current[pool.filesystem.uuid];
    if (known != pools_.end() && known->second.pool.filesystem.instance == pool.filesystem.instance) {
      entry = std::move(pools_.extract(known).mapped());
      entry.placement->update(pool);
      entry.reads->update(pool);
    } else {
      recorder_.log(pool.filesystem.path() + (pool.managed ? ": managing " : ": observing ") + pool.filesystem.uuid,
                    Severity::info);
      entry.placement = std::make_unique<PlacementWorker>(pool, paths_, recorder_, dry_run_);
      entry.reads = std::make_unique<ReadWorker>(pool, paths_, recorder_, dry_run_);
    }
    entry.pool = pool;
  }
  for (auto& [uuid, gone] : std::exchange(pools_, std::move(current))) {
    recorder_.log(gone.pool.filesystem.path() + ": unmounted", Severity::info);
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

Seconds PoolRegistry::tick(Seconds interval, bool going_down) {
  bool watch_closely = going_down;
  for (auto& [uuid, entry] : pools_) {
    const auto survey = entry.placement->snapshot().survey();
    if (entry.reads->tick(survey, interval)) entry.placement->request_survey();
    watch_fence(entry);
    if (survey) watch_alerts(entry, *survey);
    entry.placement->set_going_down(going_down);
    entry.placement->tick();
    watch_closely |= !survey || entry.reads->monitor().needs_close_watch();
  }
  std::erase_if(retired_, [](const auto& worker) { return worker->stopped(); });
  return watch_closely ? std::min(interval, tunables::kCloseWatchInterval) : interval;
}

void PoolRegistry::watch_alerts(Entry& entry, const Survey& survey) {
  if (survey.memory_is_known() && !std::exchange(entry.alerts_recalled, true))
    recorder_.recall_alerts(survey.uuid(), survey.memory.open_alerts);
  if (const auto status = recorder_.has_open_alerts(survey.uuid()) ? status_of(entry) : std::nullopt)
    recorder_.send_all_clears(entry.pool.filesystem, *status);
}

void PoolRegistry::watch_fence(Entry& entry) {
  const auto marker = read_fence_marker(entry.pool.filesystem.uuid);
  const auto alarm = marker ? marker->alarm(uptime()) : std::nullopt;
  if (std::exchange(entry.fence_alarmed, alarm.has_value()) == alarm.has_value()) return;
  recorder_.report(entry.pool.filesystem, alarm ? fence_alarm_event(*alarm) : fence_lifted_event(), "");
  urgent_news_ = true;
}

// Anyone may have a pool looked at that has not been opened since it last changed.
void PoolRegistry::request_surveys(const std::vector<std::string>& uuids, bool from_root) {
  for (auto& [uuid, entry] : pools_) {
    const auto survey = entry.placement->snapshot().survey();
    if (std::ranges::count(uuids, uuid) > 0 && (from_root || (survey && survey->unopened)))
      entry.placement->request_survey(true);
  }
}

void PoolRegistry::note_reload() {
  for (auto& [uuid, entry] : pools_) {
    entry.placement->request_survey();
    entry.reads->reclaim();
  }
}

void PoolRegistry::note_hotplug(const std::set<std::string>& block_devices) {
  for (auto& [uuid, entry] : pools_) {
    const auto survey = entry.placement->snapshot().survey();
    const auto affected = [&](const Member& member) {
      return member.block && block_devices.contains(member.block->name);
    };
    if (survey && std::ranges::any_of(survey->members, affected)) entry.placement->request_survey();
  }
}

bool PoolRegistry::all_surveyed() const {
  return std::ranges::all_of(pools_, [](const auto& entry) { return entry.second.placement->snapshot().has_status(); });
}

bool PoolRegistry::hold_up_shutdown() const {
  return std::ranges::any_of(pools_, [](const auto& entry) { return entry.second.placement->holds_up_shutdown(); });
}

// By the path alone, since asking the filesystem might wait on it.
bool PoolRegistry::would_wake_a_disk(const std::string& path) const {
  return std::ranges::any_of(pools_, [&](const auto& entry) {
    const auto holds_it = [&](const Mount& mount) { return mount.path != "/" && within(path, mount.path); };
    const Monitor& monitor = entry.second.reads->monitor();
    const auto spins = [](const auto& device) { return device.second.device_class() != DeviceClass::ssd; };
    return std::ranges::any_of(entry.second.pool.filesystem.mounts, holds_it) && !monitor.load().in_use() &&
           std::ranges::any_of(monitor.health(), spins);
  });
}

std::optional<PoolStatus> PoolRegistry::status_of(const Entry& entry) const {
  auto pool = entry.placement->snapshot().status(uptime());
  if (!pool) return pool;
  entry.reads->annotate(*pool);
  refresh_fences_and_read_stats(*pool);
  return pool;
}

Status PoolRegistry::status() const {
  Status status{.daemon = {true, getpid(), dry_run_}, .absent = absent_};
  for (const auto& [uuid, entry] : pools_) {
    if (auto pool = status_of(entry)) status.filesystems.push_back(std::move(*pool));
  }
  return status;
}

Json PoolRegistry::answer(const Json& request, Seconds interval) {
  const std::string command = request.at("command");
  const auto entry = pools_.find(request.at("uuid"));
  if (entry == pools_.end() && command == "refresh") return Json::object();
  if (entry == pools_.end()) throw Error("the daemon has not seen this filesystem yet; try again");
  ReadWorker& reads = *entry->second.reads;
  if (command == "pin") {
    const Json& duration = request.at("seconds");
    reads.pin(parse_read_policy(request.at("policy").get<std::string>()).value_or(ReadPolicy{""}),
              duration.is_null() ? std::nullopt : std::optional(duration.get<Seconds>()));
  } else if (command == "unpin") {
    reads.unpin();
    reads.tick(entry->second.placement->snapshot().survey(), interval);
  } else if (command == "save-heat") {
    if (request.value("start", false)) entry->second.placement->save_heat();
    return {{"saved", !entry->second.placement->is_saving_heat()}};
  } else if (command == "refresh") {
    if (request.value("interrupt", false)) entry->second.placement->interrupt();
    entry->second.placement->request_survey();
  } else {
    throw Error("the daemon does not know this request; restart it after an upgrade");
  }
  return Json::object();
}

void PoolRegistry::put_reads_back(const Entry& entry) try {
  const Filesystem& filesystem = entry.pool.filesystem;
  entry.reads->finish(Sysfs(filesystem.uuid).instance() == filesystem.instance);
} catch (const Error& error) {
  recorder_.log(error.what(), Severity::warning);
}

bool PoolRegistry::finish() {
  for (auto& [uuid, entry] : pools_) entry.placement->ask_to_stop();
  for (auto& [uuid, entry] : pools_) put_reads_back(entry);
  bool clean = true;
  for (auto& [uuid, entry] : pools_) clean &= entry.placement->finish();
  return clean;
}

}  // namespace tierd
