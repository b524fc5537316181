#include "service/daemon.hpp"

#include <sys/mman.h>
#include <systemd/sd-daemon.h>

#include <csignal>
#include <future>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "block/hotplug.hpp"
#include "policies/reads/tunables.hpp"
#include "report/metrics.hpp"
#include "report/status_json.hpp"
#include "service/control.hpp"
#include "service/event_loop.hpp"
#include "service/pool_registry.hpp"
#include "service/sleep_monitor.hpp"
#include "service/status.hpp"

namespace tierd {
namespace {

// Everything here runs on the main thread, which never waits on a disk. The file thread reads files for it.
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
                 [this](const std::string& request, const ucred& caller) { return answer(request, caller); }) {}

  bool run() {
    recorder_.log(std::string("started") + (dry_run_ ? " as a dry run" : "") + "; the config lists " +
                      counted(config_.filesystems.size(), "filesystem"),
                  Severity::info);
    // Before any disk is read, so that a slow one does not hold up the boot.
    sd_notify(0, "READY=1");
    set_hooks();
    pools_.adopt(find_pools(config_, store_));
    loop_.on_signal(SIGTERM, [this] { loop_.quit(); });
    loop_.on_signal(SIGINT, [this] { loop_.quit(); });
    loop_.on_signal(SIGHUP, [this] { reload(); });
    loop_.on_readable(mounts_.fd(), [this] {
      mounts_.drain();
      rescan();
    });
    if (hotplug_.fd() >= 0) loop_.on_readable(hotplug_.fd(), [this] { pools_.note_hotplug(hotplug_.drain()); });
    loop_.repeat([this] { return tick(); });
    loop_.run();
    sd_notify(0, "STOPPING=1");
    return shut_down();
  }

 private:
  Seconds tick() {
    const Seconds next = pools_.tick(config_.interval, sleep_.going_down());
    if (sleep_.going_down() && !pools_.hold_up_shutdown()) sleep_.let_it_proceed();
    if (pools_.take_urgent_news() || uptime() >= next_export_) export_status();
    return next;
  }

  void set_hooks() {
    if (!config_.hook_refusal.empty()) recorder_.log(config_.hook_refusal, Severity::warning);
    recorder_.set_hooks(config_.hook_refusal.empty() ? config_.hooks : std::vector<Hook>{});
  }

  void export_status() {
    next_export_ =
        uptime() + (pools_.all_surveyed() ? config_.metrics.interval : 1) - tunables::kCloseWatchInterval / 2;
    const Status status = pools_.status();
    if (const auto& file = config_.metrics.textfile) {
      const std::string path = file->empty() ? paths_.runtime_dir + "/tierd.prom" : *file;
      if (!pools_.would_wake_a_disk(path)) recorder_.write_metrics(path, metrics_text(status, wall_time()));
    }
    const auto problems = problems_in(status);
    const std::string line = problems.empty() ? "All is well on " + counted(status.filesystems.size(), "filesystem")
                                              : printable(problems.front().message);
    if (std::exchange(status_line_, line) != line) sd_notify(0, ("STATUS=" + line).c_str());
  }

  // Runs `task` on the file thread, and what it returns on this one.
  void on_file_thread(std::function<EventLoop::Handler()> task) {
    file_thread_.post([this, task = std::move(task)] {
      try {
        loop_.post(task());
      } catch (const std::exception& error) {
        recorder_.log(error.what(), Severity::warning);
      }
    });
  }

  void rescan() {
    on_file_thread(
        [this, config = config_] { return [this, pools = find_pools(config, store_)] { pools_.adopt(pools); }; });
  }

  void reload() {
    on_file_thread([this]() -> EventLoop::Handler {
      try {
        return [this, config = paths_.load()] {
          config_ = config;
          config_digest_ = digest_of(config);
          recorder_.forget_metrics_failure();
          next_export_ = 0;
          set_hooks();
          recorder_.log("reloaded; the config lists " + counted(config_.filesystems.size(), "filesystem"),
                        Severity::info);
          pools_.note_reload();
          rescan();
        };
      } catch (const UsageError& error) {
        throw Error(std::string("keeping the old config: ") + error.what());
      }
    });
  }

  Json answer(const Json& request, bool from_root) {
    if (request.at("command") == "status") {
      if (request.value("refresh", false))
        pools_.request_surveys(request.value("uuids", std::vector<std::string>{}), from_root);
      Status status = pools_.status();
      status.daemon = {true,
                       getpid(),
                       dry_run_,
                       config_file_,
                       config_digest_,
                       recorder_.hooks().failures(),
                       recorder_.metrics_failure()};
      return daemon_answer(status);
    }
    if (!from_root) throw Error("only root may ask that of the daemon");
    if (request.at("command") != "hooks") return pools_.answer(request, config_.interval);
    if (request.value("start", false)) recorder_.hooks().start_test();
    Json hooks = Json::array();
    for (const HookResult& hook : recorder_.hooks().test_results())
      hooks.push_back({{"program", hook.program}, {"failure", or_null(hook.failure)}});
    return {{"hooks", hooks}};
  }

  // On the control server's thread.
  std::string answer(const std::string& line, const ucred& caller) try {
    const Json request = Json::parse(line);
    auto reply = ask_main_thread([=, this] { return answer(request, caller.uid == 0); });
    return json_text(std::move(reply).value_or(daemon_answer({})));
  } catch (const std::exception& error) {
    return json_text(Json{{"error", error.what()}});
  }

  // Empty if the daemon stops first.
  template <class Question, class Reply = std::invoke_result_t<Question>>
  std::optional<Reply> ask_main_thread(Question question) {
    const auto task = std::make_shared<std::packaged_task<Reply()>>(std::move(question));
    auto reply = task->get_future();
    loop_.post([task] { (*task)(); });
    while (reply.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
      if (closing_) return std::nullopt;
    }
    return reply.get();
  }

  bool shut_down() {
    closing_ = true;
    const bool clean = pools_.finish();
    recorder_.log(clean ? "stopped" : "stopped, but a device is still shrunk; run `tierd restore`",
                  clean ? Severity::info : Severity::warning);
    return clean;
  }

  const Paths paths_;
  const bool dry_run_;
  const Store store_;
  const std::string config_file_ = paths_.absolute_config_path();
  Config config_;
  std::string config_digest_ = digest_of(config_);
  Seconds next_export_ = 0;
  std::string status_line_;
  std::atomic<bool> closing_ = false;
  EventLoop loop_;
  Recorder recorder_;
  MountMonitor mounts_;
  HotplugMonitor hotplug_;
  SleepMonitor sleep_{loop_, [this](bool) { tick(); }};
  PoolRegistry pools_{paths_, recorder_, dry_run_};
  TaskThread file_thread_{[this](size_t dropped) {
    recorder_.log("skipped " + counted(dropped, "reload") + " or rescan, since too many were waiting",
                  Severity::warning);
  }};
  ControlServer control_;
};

}  // namespace

bool run_daemon(const Paths& paths, bool dry_run) {
  // Its own pages may lie on the disk that stalls.
  mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT);
  return Daemon(paths, dry_run).run();
}

}  // namespace tierd
