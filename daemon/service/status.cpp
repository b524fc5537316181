#include "service/status.hpp"

#include "base/clock.hpp"
#include "kernel/lock.hpp"
#include "service/control.hpp"
#include "service/problems.hpp"
#include "service/read_control.hpp"
#include "service/report.hpp"
#include "service/undo.hpp"

namespace tierd {
namespace {

constexpr Seconds kWaitForFreshView = 1;

Json own_report(const Pool& pool, const Paths& paths) {
  const Store store(paths.state_dir);
  try {
    const Survey survey = take_survey(pool, store);
    Plan plan = plan_for(survey, {});
    const bool at_work = Lock::is_taken(survey.uuid(), Lock::Purpose::acting);
    if (at_work) {
      plan.state = PlacementState::moving;
      plan.reason = "a tierd command is at work";
      plan.remedy.clear();
    }
    Json report = pool_report(survey, plan);
    if (ReadControl::on_file(pool.filesystem, paths.runtime_dir).record().pin) {
      report["read_policy"].update({{"reason", "pinned until `tierd unpin`"}, {"mode", "pinned"}});
    }
    if (survey.layout) report["interrupted_move"] = !at_work && find_leftover(pool.filesystem, store);
    return report;
  } catch (const Error& error) {
    return failed_pool_report(pool, error.what());
  }
}

Json* find_report(Json& view, const Filesystem& filesystem) {
  for (Json& report : view["filesystems"]) {
    if (report["uuid"] == filesystem.uuid) return &report;
  }
  return nullptr;
}

std::optional<Json> daemon_view(const Paths& paths, const std::vector<Pool>& pools) {
  const Seconds deadline = uptime() + kWaitForFreshView;
  for (int round = 0;; ++round) {
    auto view = request_from_daemon(paths, {{"command", "status"}, {"refresh", round == 1}});
    const auto fresh = [&](const Pool& pool) { return is_fresh(*view, pool.filesystem); };
    if (!view || uptime() > deadline || std::ranges::all_of(pools, fresh)) return view;
    if (round > 0) sleep_for(0.02);
  }
}

}  // namespace

bool is_fresh(Json& view, const Filesystem& filesystem) {
  const Json* report = find_report(view, filesystem);
  if (report == nullptr) return false;
  try {
    if (geteuid() != 0) return true;
    const Json& placement = (*report)["placement"];
    if (placement["state"] == "moving") {
      if (Lock::is_taken(filesystem.uuid, Lock::Purpose::acting)) return true;
      if (placement["waiting_for"].is_null()) return false;
    }
    return (*report)["fingerprint"] == fingerprint_of(filesystem);
  } catch (const Error&) {
    return true;  // a look of our own would fail too
  }
}

std::optional<Json> request_from_daemon(const Paths& paths, const Json& request) {
  const auto text = ask_daemon(paths.runtime_dir, json_text(request));
  if (!text) return std::nullopt;
  Json answer = Json::parse(*text);
  if (answer.contains("error")) throw Error(answer["error"].get<std::string>());
  return answer;
}

Json status_from(Json view, const std::vector<Pool>& pools, const Paths& paths) {
  // Every key is there from the start, since adding one copies all the others.
  Json status{
      {"schema", kJsonSchema}, {"daemon", view["daemon"]}, {"filesystems", Json::array()}, {"absent", view["absent"]},
      {"ok", nullptr},         {"problems", nullptr}};
  for (const Pool& pool : pools) {
    Json* known = find_report(view, pool.filesystem);
    Json report = known != nullptr ? std::exchange(*known, Json::object()) : own_report(pool, paths);
    report.erase("fingerprint");
    status["filesystems"].push_back(std::move(report));
  }
  add_problems(status);
  return status;
}

Json gather_status(const Paths& paths, const std::string& filesystem) {
  const Pools all = find_pools(paths.load(), Store(paths.state_dir));
  const std::vector<Pool> pools = filesystem.empty() ? all.mounted : std::vector{all.named(filesystem)};
  Json view = daemon_view(paths, pools).value_or(view_without_daemon(all.absent));
  if (!filesystem.empty()) view["absent"].clear();
  return status_from(std::move(view), pools, paths);
}

}  // namespace tierd
