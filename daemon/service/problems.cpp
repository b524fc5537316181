#include "service/problems.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "policies/commands.hpp"
#include "policies/degradation.hpp"
#include "service/pause.hpp"

namespace tierd {
namespace {

// A notice is worth a line, but all is still well.
constexpr std::array kLevels{"critical", "warning", "notice"};

class Findings {
 public:
  void about(const Json& pool) { pool_ = &pool; }
  void add(const char* level, const std::string& code, const std::string& message, const std::string& remedy) {
    const Json& known = (*pool_)["acknowledged"];
    const bool acknowledged = std::count(known.begin(), known.end(), code) > 0;
    if (acknowledged && std::string_view(level) == "notice") return;
    list_.push_back({{"level", acknowledged ? "notice" : level},
                     {"code", code},
                     {"acknowledged", acknowledged},
                     {"uuid", pool_->value("uuid", Json())},
                     {"message", (pool_->contains("mount") ? text_of((*pool_)["mount"]) + ": " : "") + message},
                     {"remedy", or_null(remedy)}});
  }
  Json worst_first() const {
    Json sorted = Json::array();
    for (const char* level : kLevels) {
      for (const Json& problem : list_) {
        if (problem["level"] == level) sorted.push_back(problem);
      }
    }
    return sorted;
  }

 private:
  const Json* pool_ = nullptr;
  std::vector<Json> list_;
};

void check_placement(const Json& pool, bool daemon_running, Findings& findings) {
  const Json& placement = pool["placement"];
  const std::string state = placement["state"];
  const std::string reason = placement["reason"];
  const std::string remedy = text_of(placement["remedy"]);
  const std::string blocker = placement["blockers"].empty() ? "" : placement["blockers"][0]["code"];
  const std::string mount = shell_quoted(pool["mount"]);
  if (state == "moving" || (state == "pending" && daemon_running && pool["managed"])) {
    findings.add("notice", "converging", reason, "");
  } else if (state == "pending") {
    findings.add("warning", "misplaced", reason,
                 "See `tierd plan " + mount + "`, then run `tierd apply " + mount + "`.");
  } else if (state == "impossible") {
    findings.add("warning", "impossible", reason, remedy);
  } else if (state == "blocked" && blocker != "degraded") {
    const bool nothing_to_move = placement["misplaced_metadata_bytes"] == 0 && placement["misplaced_data_bytes"] == 0;
    const bool harmless = blocker == "not-root" || blocker == "busy" || blocker == "paused" ||
                          (!pool["managed"] && nothing_to_move && blocker != "dup" && !blocker.empty());
    findings.add(harmless ? "notice" : "warning", "blocked", reason, remedy);
  }
}

void check_device(const Json& device, const std::string& mount, Findings& findings) {
  const DevId id = device["devid"];
  const std::string path = text_of(device["path"]);
  const std::string disk = describe_disk(id, path, text_of(device["model"]), text_of(device["serial"]));
  if (device["health"] == "missing") {
    return findings.add("critical", "missing", devids_text({id}) + " is missing, so the filesystem is degraded",
                        Degradation{.missing = {id}}.remedy(mount));
  }
  if (device["new_errors"]) {
    findings.add(
        "critical", "errors",
        "btrfs has counted " + counted(device["error_count"], "error") + " on " + disk + ", so nothing is moved",
        Degradation{.failing = {id}}.remedy(mount));
  } else if (device["error_count"] > 0) {
    findings.add("notice", "errors",
                 "btrfs counted " + counted(device["error_count"], "error") + " on " + disk + " over a day ago",
                 "Clear the counts with " + command_on("btrfs device stats -z", mount) + ".");
  }
  if (device["health"] == "slow" || device["health"] == "stalled") {
    const bool stalled = device["health"] == "stalled";
    const std::string drain = device["class"] == "ssd" ? ", or give it the role prefer-none to drain it" : "";
    findings.add(
        stalled ? "critical" : "warning", stalled ? "stalled" : "slow",
        trimmed(disk + " is " + text_of(device["health"]) + ": " + text_of(device["health_reason"]) + ". " +
                text_of(device["steering"])),
        "Check `dmesg`, its SMART data and its cable. If it stays so, replace it as `man btrfs-replace` describes" +
            drain + ".");
  }
}

void check_pool(const Json& pool, bool daemon_running, Findings& findings) {
  findings.about(pool);
  if (!pool["fence_alarm"].is_null()) {
    findings.add("critical", "fence-trapped", pool["fence_alarm"],
                 "Until then, write as little as you can. tierd cancels a balance or a device removal before space "
                 "runs out, but never a replace.");
  }
  if (pool["interrupted_move"]) {
    findings.add("critical", "interrupted", "a move was interrupted, and devices may still be shrunk",
                 "Run `tierd restore`.");
  }
  for (const Json& device : pool["devices"]) check_device(device, pool["mount"], findings);
  check_placement(pool, daemon_running, findings);
  if (pool["paused"] && pool["placement"]["state"] != "blocked") {
    findings.add("notice", "paused",
                 "moves are paused " +
                     pause_text(pool["paused_until"].is_null() ? kUntilResumed : pool["paused_until"].get<Seconds>()),
                 "");
  }
  if (pool["standing_fence"]) {
    findings.add("notice", "standing-fence",
                 "a standing fence keeps new data off " + counted(pool["fences"].size(), "device") +
                     ", which show less than their size",
                 "");
  }
  for (const Json& advice : pool["advice"]) {
    if (advice["code"] == "striped-data" && pool["standing_fence"]) continue;
    findings.add(advice["urgent"] ? "warning" : "notice", advice["code"], advice["message"], advice["remedy"]);
  }
  if (pool["kernel"]["hints_honoured"] == false) {
    findings.add("notice", "hints-not-honoured",
                 "this kernel does not honour every hint, so tierd steers as on a stock kernel", "");
  }
  if (pool["kernel"]["other_hint_file"]) {
    findings.add("notice", "other-hints",
                 "this kernel has an `allocation_hint` file, which tierd does not know and never writes", "");
  }
  if (pool["read_policy"]["mode"] == "foreign") {
    findings.add("notice", "foreign-policy", "someone else set the read policy",
                 "Run " + command_on("tierd unpin", pool["mount"]) + " to hand it back to tierd.");
  }
  for (const Json& warning : pool["warnings"]) findings.add("warning", "config", warning, "");
  if (pool["managed"] && !daemon_running) {
    findings.add("notice", "no-daemon", "the daemon is not running, so new metadata will stray",
                 "Start it: `systemctl enable --now tierd`.");
  }
}

}  // namespace

void add_problems(Json& status) {
  Findings findings;
  for (const Json& pool : status["absent"]) {
    findings.about(pool);
    findings.add("warning", "not-mounted",
                 "the config lists " + pool["match"].get<std::string>() + ", but " + pool["reason"].get<std::string>(),
                 "Mount it, or correct the config.");
  }
  for (const Json& pool : status["filesystems"]) check_pool(pool, status["daemon"]["running"], findings);
  const Json problems = findings.worst_first();
  status["ok"] = problems.empty() || problems.front()["level"] == "notice";
  status["problems"] = problems;
}

bool has_unseen_placement(const Json& status) {
  const Json& pools = status["filesystems"];
  return std::any_of(pools.begin(), pools.end(),
                     [](const Json& pool) { return pool["placement"]["misplaced_metadata_bytes"].is_null(); });
}

}  // namespace tierd
