#include "service/status.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "base/clock.hpp"
#include "config/usability.hpp"
#include "demand/surveyor.hpp"
#include "host/lock.hpp"
#include "policies/core/escaping.hpp"
#include "pool/pause.hpp"
#include "pool/status_builder.hpp"
#include "reads/read_control.hpp"
#include "report/status_json.hpp"
#include "service/control.hpp"
#include "steps/undo.hpp"

namespace tierd {
namespace {

constexpr Seconds kWaitForFreshStatus = 1;

PoolStatus own_status(const Pool& pool, const Paths& paths) try {
  const Store store(paths.state_dir);
  Surveyor surveyor(store, FileMode::report);
  const Survey survey = surveyor.take(pool);
  Plan plan = plan_for(survey, {});
  const bool at_work = Lock::is_taken(survey.uuid(), Lock::Purpose::acting);
  if (at_work) {
    plan.state = PlacementState::moving;
    plan.reason = "a tierd command is at work";
    plan.remedy.clear();
  }
  PoolStatus status = status_of(survey, plan);
  if (ReadControl::on_file(pool.filesystem, paths.runtime_dir).record().pin)
    status.read_policy = {status.read_policy.current, "pinned until `tierd unpin`", ReadMode::pinned};
  status.interrupted_move = survey.layout && !at_work && find_leftover(pool.filesystem, store);
  return status;
} catch (const Error& error) {
  return failed_status(pool, error.what());
}

const PoolStatus* find_pool(const Status& status, const Filesystem& filesystem) {
  const auto found = std::ranges::find(status.filesystems, filesystem.uuid, &PoolStatus::uuid);
  return found == status.filesystems.end() ? nullptr : &*found;
}

bool is_fresh(const PoolStatus* status, const Filesystem& filesystem) try {
  if (status == nullptr) return false;
  if (geteuid() != 0) return status->managed || status->room;
  if (status->placement.state == PlacementState::moving) {
    if (Lock::is_taken(filesystem.uuid, Lock::Purpose::acting)) return true;
    if (!status->placement.waiting_for) return false;
  }
  return status->fingerprint == fingerprint_of(filesystem);
} catch (const Error&) {
  return true;  // a survey of our own would fail too
}

std::optional<Status> status_from_daemon(const Paths& paths, const std::vector<Pool>& pools) {
  const Seconds deadline = uptime() + kWaitForFreshStatus;
  Json uuids = Json::array();
  for (const Pool& pool : pools) uuids.push_back(pool.filesystem.uuid);
  for (int round = 0;; ++round) {
    const auto answer = request_from_daemon(paths, {{"command", "status"}, {"refresh", round == 1}, {"uuids", uuids}});
    if (!answer) return std::nullopt;
    Status status = status_in(*answer);
    const auto fresh = [&](const Pool& pool) { return is_fresh(find_pool(status, pool.filesystem), pool.filesystem); };
    if (uptime() > deadline || std::ranges::all_of(pools, fresh)) return status;
    if (round > 0) sleep_for(0.02);
  }
}

// The daemon knows each filesystem by its first mount.
PoolStatus under_mount(PoolStatus status, const std::string& mount) {
  const std::string old = " " + shell_quoted(std::exchange(status.mount, mount)) + "`";
  const auto rename = [&](std::string& remedy) { boost::replace_all(remedy, old, " " + shell_quoted(mount) + "`"); };
  rename(status.placement.remedy);
  for (Blocker& blocker : status.placement.blockers) rename(blocker.remedy);
  for (Advice& advice : status.advice) rename(advice.remedy);
  return status;
}

Config load_config(const Paths& paths) try { return paths.load(); } catch (const UsageError& error) {
  if (!ask_daemon(paths.runtime_dir, json_text({{"command", "status"}}))) throw;
  throw UsageError(
      error.what() +
      std::string(". So the config on disk is not the one loaded: the daemon goes on with its last good one"));
}

std::vector<Advice> advise_on_setup(const DaemonStatus& daemon, const Paths& paths, const Config& config) {
  std::vector<Advice> advice;
  if (has_stale_config(daemon, paths, config))
    advice.push_back({"config-not-loaded", "the config on disk is not the one that the daemon has loaded",
                      "Run `systemctl reload tierd`."});
  auto hooks = unusable_hooks(config);
  if (!config.hook_refusal.empty()) hooks.push_back(config.hook_refusal);
  for (const std::string& message : hooks.empty() ? daemon.hook_failures : hooks)
    advice.push_back(
        {"hook", message, "Alerts will not arrive until that is put right. Then run `tierd hooks test`.", true});
  if (const std::string message = unusable_metrics_file(config).value_or(daemon.metrics_failure); !message.empty()) {
    advice.push_back({"metrics", message,
                      "Set `metrics.textfile` to a file in a folder that exists. The service cannot write under /usr, "
                      "/etc or /boot.",
                      true});
  }
  return advice;
}

}  // namespace

bool has_stale_config(const DaemonStatus& daemon, const Paths& paths, const Config& config) {
  return daemon.config_file == paths.absolute_config_path() && daemon.config_digest != digest_of(config);
}

std::optional<Json> request_from_daemon(const Paths& paths, const Json& request) {
  const auto text = ask_daemon(paths.runtime_dir, json_text(request));
  if (!text) return std::nullopt;
  Json answer = Json::parse(*text);
  if (answer.contains("error")) throw Error(answer["error"].get<std::string>());
  return answer;
}

Status gather_status(const Paths& paths, const std::string& filesystem) {
  const Config config = load_config(paths);
  const Pools all = find_pools(config, Store(paths.state_dir));
  const std::vector<Pool> pools = filesystem.empty() ? all.mounted : std::vector{all.named(filesystem)};
  const Status daemons = status_from_daemon(paths, pools).value_or(Status{.absent = all.absent});
  Status status{daemons.daemon, {}, filesystem.empty() ? daemons.absent : std::vector<AbsentPool>{}};
  for (const Pool& pool : pools) {
    const PoolStatus* known = find_pool(daemons, pool.filesystem);
    // The daemon has not got round to opening it.
    if (known != nullptr && !known->managed && !known->free && !known->degraded && geteuid() == 0) known = nullptr;
    status.filesystems.push_back(known != nullptr ? under_mount(*known, pool.filesystem.path())
                                                  : own_status(pool, paths));
  }
  status.setup = advise_on_setup(status.daemon, paths, config);
  return status;
}

std::vector<Problem> problems_in(const Status& status) {
  return find_problems(status, [](std::optional<Seconds> until) { return pause_text(until.value_or(kUntilResumed)); });
}

}  // namespace tierd
