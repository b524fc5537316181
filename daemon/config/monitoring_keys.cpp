#include "config/monitoring_keys.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/files.hpp"
#include "base/quantities.hpp"
#include "config/keys.hpp"

namespace tierd {
namespace {

Seconds parse_period(const std::string& text) {
  const Seconds period = parse_duration(text);
  if (period < 0.1) throw UsageError("must be 100ms or more");
  return period;
}

std::string parse_textfile(const std::string& text) {
  if (lower_case(text) == "auto") return "";
  if (!text.starts_with('/') || text.ends_with('/'))
    throw UsageError("'" + text + "' is not auto, off or the absolute path of a file");
  return text;
}

const std::vector<Key<MetricsConfig>>& metrics_keys() {
  static const std::vector<Key<MetricsConfig>> keys{
      optional_key("textfile", &MetricsConfig::textfile, parse_textfile,
                   [](const std::string& path) { return path.empty() ? "auto" : yaml_scalar(path); }),
      plain_key("interval", &MetricsConfig::interval, parse_period, exact_duration)};
  return keys;
}

void read_command(const Node& node, Hook& hook) {
  for (const Node& word : node.items()) hook.command.push_back(word.verbatim());
  if (hook.command.empty() || !hook.command.front().starts_with('/'))
    node.fail("must begin with a program's absolute path; no shell is involved");
}

const std::vector<Key<Hook>>& hook_keys() {
  static const std::vector<Key<Hook>> keys{
      {"command", read_command,
       [](const Hook& hook) {
         return join(hook.command, "", [](const std::string& word) { return "\n- " + yaml_scalar(word); });
       }},
      plain_key("timeout", &Hook::timeout, parse_period, exact_duration),
      {"events", [](const Node& node, Hook& hook) { hook.events = node.choice<HookEvents>(); },
       [](const Hook& hook) { return name(hook.events); }}};
  return keys;
}

bool is_trusted_owner(uid_t owner) {
  const char* sudo_user = geteuid() == 0 ? getenv("SUDO_UID") : nullptr;
  return owner == 0 || owner == geteuid() || (sudo_user != nullptr && parse_number(sudo_user) == owner);
}

}  // namespace

void read_metrics(const Node& node, MetricsConfig& metrics) { read_keys(node, metrics_keys(), metrics); }

Hook read_hook(const Node& node) {
  Hook hook;
  read_keys(node, hook_keys(), hook);
  if (hook.command.empty()) node.fail("each entry needs `command`, as in `- command: [/usr/bin/logger, -t, tierd]`");
  return hook;
}

std::vector<std::string> metrics_lines(const MetricsConfig& metrics) { return show_keys(metrics_keys(), metrics); }

std::vector<std::string> hook_lines(const Hook& hook) { return show_keys(hook_keys(), hook); }

std::optional<std::string> distrust_of(const std::string& path) {
  // Both the way to a link and the way to its target can be tampered with.
  for (std::string step : {std::filesystem::absolute(path).string(), real_path(path).value_or("/")}) {
    for (bool above = false; !(above && step == "/"); step = parent_of(step), above = true) {
      struct stat status {};
      if (stat(step.c_str(), &status) != 0) continue;
      const bool open_to_others =
          (status.st_mode & S_IWOTH) != 0 || ((status.st_mode & S_IWGRP) != 0 && status.st_gid != 0);
      // In a sticky folder nobody can replace another's file.
      const bool sticky = above && (status.st_mode & S_ISVTX) != 0;
      if (!is_trusted_owner(status.st_uid) || (open_to_others && !sticky)) {
        return "hooks are not run, since someone other than root can write " + step +
               "; fix that with chown and chmod go-w";
      }
    }
  }
  return std::nullopt;
}

}  // namespace tierd
