#include "config/monitoring_keys.hpp"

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

}  // namespace tierd
