#include "service/daemon.hpp"

#include <sys/mman.h>
#include <systemd/sd-daemon.h>

#include <algorithm>
#include <csignal>
#include <future>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "kernel/hotplug.hpp"
#include "policies/reads/tunables.hpp"
#include "service/control.hpp"
#include "service/event_loop.hpp"
#include "service/metrics.hpp"
#include "service/placement_worker.hpp"
#include "service/problems.hpp"
#include "service/read_worker.hpp"
#include "service/report.hpp"
#include "service/sleep_monitor.hpp"

namespace tierd {
namespace {

// Everything here runs on the main thread, which never waits on a disk. The scout thread reads files for it.
class Daemon {
 public:
  Daemon(Paths paths, bool dry_run)
      : paths_(std::move(paths)),
        dry_run_(dry_run),
        store_(paths_.state_dir),
        config_(paths_.load()),
        loop_([this](const std::string& error) { recorder_.log(error, Severity::warning); }),
        recorder_(dry_run ? std::nullopt : std::optional(store_)),
        control_(paths_.runtime_dir,
                 [this](const std::string& request, bool from_root) { return relay(request, from_root); }) {}

  bool run() {
    recorder_.log(std::string("started") + (dry_run_ ? " as a dry run" : "") + "; the config lists " +
                  counted(config_.filesystems.size(), "filesystem"));
    // Before any look at a disk, so that a slow one does not hold up the boot.
    sd_notify(0, "READY=1");
    set_hooks();
    adopt(find_pools(config_, store_));
    loop_.on_signal(SIGTERM, [this] { loop_.quit(); });
    loop_.on_signal(SIGINT, [this] { loop_.quit(); });
    loop_.on_signal(SIGHUP, [this] { reload(); });
    loop_.on_readable(mounts_.fd(), [this] {
      mounts_.drain();
      rescan();
    });
    if (hotplug_.fd() >= 0) loop_.on_readable(hotplug_.fd(), [this] { on_hotplug(); });
    loop_.repeat([this] { return tick(); });
    loop_.run();
    sd_notify(0, "STOPPING=1");
    return shut_down();
  }

 private:
  struct Tended {
    Pool pool;
    std::unique_ptr<PlacementWorker> placement;
    std::unique_ptr<ReadWorker> reads;
  };

  Seconds tick() {
    Seconds next = config_.interval;
    for (auto& [uuid, tended] : pools_) {
      const auto survey = tended.placement->survey();
      tended.reads->tick(survey, config_.interval);
      tended.placement->set_going_down(sleep_.going_down());
      tended.placement->tick();
      if (!survey || tended.reads->monitor().needs_close_watch()) next = std::min(next, tunables::kCloseWatchInterval);
    }
    if (sleep_.going_down()) {
      if (std::ranges::none_of(pools_, [](const auto& entry) { return entry.second.placement->moving(); }))
        sleep_.let_it_proceed();
      next = std::min(next, tunables::kCloseWatchInterval);
    }
    const bool surveyed =
        std::ranges::all_of(pools_, [](const auto& entry) { return entry.second.placement->survey() != nullptr; });
    if (uptime() >= next_export_) export_view(surveyed);
    std::erase_if(retired_, [](const auto& worker) { return worker->stopped(); });
    return next;
  }

  void set_hooks() {
    if (!config_.hook_refusal.empty()) recorder_.log(config_.hook_refusal, Severity::warning);
    recorder_.set_hooks(config_.hook_refusal.empty() ? config_.hooks : std::vector<Hook>{});
  }

  void export_view(bool complete) {
    next_export_ = uptime() + (complete ? config_.metrics.interval : 1) - tunables::kCloseWatchInterval / 2;
    Json view = status(false);
    if (const auto& file = config_.metrics.textfile; file && !would_wake_a_disk(*file)) {
      recorder_.write_metrics(file->empty() ? paths_.runtime_dir + "/tierd.prom" : *file,
                              metrics_text(view, wall_time()));
    }
    add_problems(view);
    const std::string line = view["problems"].empty() ? "All is well on " + counted(pools_.size(), "filesystem")
                                                      : printable(text_of(view["problems"][0]["message"]));
    if (std::exchange(status_line_, line) != line) sd_notify(0, ("STATUS=" + line).c_str());
  }

  // By the path alone, since asking the filesystem might wait on it.
  bool would_wake_a_disk(const std::string& file) const {
    const std::string path = file.empty() ? paths_.runtime_dir : file;
    return std::ranges::any_of(pools_, [&](const auto& entry) {
      const auto holds_it = [&](const Mount& mount) { return mount.path != "/" && path.starts_with(mount.path + "/"); };
      const Monitor& monitor = entry.second.reads->monitor();
      const auto spins = [](const auto& device) { return device.second.device_class() != DeviceClass::ssd; };
      return std::ranges::any_of(entry.second.pool.filesystem.mounts, holds_it) && !monitor.load().in_use() &&
             std::ranges::any_of(monitor.health(), spins);
    });
  }

  // Runs `task` on the scout thread, and what it returns on this one.
  void scout(std::function<EventLoop::Handler()> task) {
    scout_.post([this, task = std::move(task)] {
      try {
        loop_.post(task());
      } catch (const std::exception& error) {
        recorder_.log(error.what(), Severity::warning);
      }
    });
  }

  void rescan() {
    scout([this, config = config_] { return [this, pools = find_pools(config, store_)] { adopt(pools); }; });
  }

  void reload() {
    scout([this]() -> EventLoop::Handler {
      try {
        return [this, config = paths_.load()] {
          config_ = config;
          set_hooks();
          recorder_.log("reloaded; the config lists " + counted(config_.filesystems.size(), "filesystem"));
          for (auto& [uuid, tended] : pools_) {
            tended.placement->look_again();
            tended.reads->reclaim();
          }
          rescan();
        };
      } catch (const UsageError& error) {
        throw Error(std::string("keeping the old config: ") + error.what());
      }
    });
  }

  void on_hotplug() {
    const auto names = hotplug_.drain();
    for (auto& [uuid, tended] : pools_) {
      const auto survey = tended.placement->survey();
      const auto affected = [&](const Member& member) { return member.block && names.contains(member.block->name); };
      if (survey && std::ranges::any_of(survey->members, affected)) tended.placement->look_again();
    }
  }

  void adopt(const Pools& found) {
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

  // On the control server's thread.
  std::string relay(const std::string& request, bool from_root) {
    const auto task =
        std::make_shared<std::packaged_task<Json()>>([=, this] { return answer(Json::parse(request), from_root); });
    auto result = task->get_future();
    loop_.post([task] { (*task)(); });
    try {
      while (result.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
        if (closing_)
          return json_text(
              Json{{"daemon", {{"running", false}}}, {"filesystems", Json::array()}, {"absent", Json::array()}});
      }
      return json_text(result.get());
    } catch (const std::exception& error) {
      return json_text(Json{{"error", error.what()}});
    }
  }

  Json answer(const Json& request, bool from_root) {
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
      reads.tick(tended->second.placement->survey(), config_.interval);
    } else if (command == "refresh") {
      tended->second.placement->look_again();
    } else {
      throw Error("the daemon does not know this request; restart it after an upgrade");
    }
    return Json::object();
  }

  Json status(bool refresh) {
    Json reports = Json::array();
    for (auto& [uuid, tended] : pools_) {
      if (refresh) tended.placement->look_again();
      Json report = tended.placement->latest_report();
      if (report.is_null()) continue;
      tended.reads->annotate(report);
      if (!report["devices"].empty() && !report["devices"][0]["read_stats"].is_null()) add_read_stats(report);
      reports.push_back(std::move(report));
    }
    return {{"daemon", {{"running", true}, {"pid", getpid()}, {"dry_run", dry_run_}}},
            {"filesystems", reports},
            {"absent", absent_report(absent_)}};
  }

  void put_reads_back(const Tended& tended) try {
    const Filesystem& filesystem = tended.pool.filesystem;
    tended.reads->finish(Sysfs(filesystem.uuid).instance() == filesystem.instance);
  } catch (const Error& error) {
    recorder_.log(error.what(), Severity::warning);
  }

  bool shut_down() {
    closing_ = true;
    for (auto& [uuid, tended] : pools_) tended.placement->ask_to_stop();
    bool clean = true;
    for (auto& [uuid, tended] : pools_) put_reads_back(tended);
    for (auto& [uuid, tended] : pools_) clean &= tended.placement->finish();
    recorder_.log(clean ? "stopped" : "stopped, but a device is still shrunk; run `tierd restore`",
                  clean ? Severity::info : Severity::warning);
    return clean;
  }

  const Paths paths_;
  const bool dry_run_;
  const Store store_;
  Config config_;
  Seconds next_export_ = 0;
  std::string status_line_;
  std::atomic<bool> closing_ = false;
  EventLoop loop_;
  Recorder recorder_;
  MountMonitor mounts_;
  HotplugMonitor hotplug_;
  SleepMonitor sleep_{loop_, [this](bool) { tick(); }};
  std::map<std::string, Tended> pools_;
  std::vector<std::unique_ptr<PlacementWorker>> retired_;
  std::vector<AbsentPool> absent_;
  TaskThread scout_;
  ControlServer control_;
};

}  // namespace

bool run_daemon(const Paths& paths, bool dry_run) {
  // Its own pages may lie on the disk that stalls.
  mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT);
  return Daemon(paths, dry_run).run();
}

}  // namespace tierd
