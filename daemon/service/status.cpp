#include "service/status.hpp"

#include "base/clock.hpp"
#include "kernel/lock.hpp"
#include "placement/undo.hpp"
#include "pool/pause.hpp"
#include "pool/status_builder.hpp"
#include "reads/read_control.hpp"
#include "report/status_json.hpp"
#include "service/control.hpp"

namespace tierd {
namespace {

constexpr Seconds kWaitForFreshStatus = 1;

PoolStatus own_status(const Pool& pool, const Paths& paths) try {
  const Store store(paths.state_dir);
  const Survey survey = take_survey(pool, store);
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
  if (status == nullptr || geteuid() != 0) return status != nullptr;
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
  for (int round = 0;; ++round) {
    const auto answer = request_from_daemon(paths, {{"command", "status"}, {"refresh", round == 1}});
    if (!answer) return std::nullopt;
    Status status = status_in(*answer);
    const auto fresh = [&](const Pool& pool) { return is_fresh(find_pool(status, pool.filesystem), pool.filesystem); };
    if (uptime() > deadline || std::ranges::all_of(pools, fresh)) return status;
    if (round > 0) sleep_for(0.02);
  }
}

}  // namespace

std::optional<Json> request_from_daemon(const Paths& paths, const Json& request) {
  const auto text = ask_daemon(paths.runtime_dir, json_text(request));
  if (!text) return std::nullopt;
  Json answer = Json::parse(*text);
  if (answer.contains("error")) throw Error(answer["error"].get<std::string>());
  return answer;
}

Status gather_status(const Paths& paths, const std::string& filesystem) {
  const Pools all = find_pools(paths.load(), Store(paths.state_dir));
  const std::vector<Pool> pools = filesystem.empty() ? all.mounted : std::vector{all.named(filesystem)};
  const Status daemons = status_from_daemon(paths, pools).value_or(Status{.absent = all.absent});
  Status status{daemons.daemon, {}, filesystem.empty() ? daemons.absent : std::vector<AbsentPool>{}};
  for (const Pool& pool : pools) {
    const PoolStatus* known = find_pool(daemons, pool.filesystem);
    status.filesystems.push_back(known != nullptr ? *known : own_status(pool, paths));
  }
  return status;
}

std::vector<Problem> problems_in(const Status& status) {
  return find_problems(status, [](std::optional<Seconds> until) { return pause_text(until.value_or(kUntilResumed)); });
}

}  // namespace tierd
