#include "config/config.hpp"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <map>

#include "base/files.hpp"
#include "base/quantities.hpp"
#include "config/monitoring_keys.hpp"
#include "config/pool_keys.hpp"
#include "config/trust.hpp"

namespace tierd {
namespace {

constexpr Bytes kLargestConfig = MiB;  // of all its files
constexpr Bytes kLargestExpansion = 2 * MiB;

// Opening one waits for a writer. The pipe behind /dev/stdin or a shell's <(...) has one.
bool is_named_pipe(const std::string& path) {
  struct stat status {};
  struct statfs filesystem {};
  return stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode) && statfs(path.c_str(), &filesystem) == 0 &&
         filesystem.f_type != PIPEFS_MAGIC;
}

void read_defaults(const Node& node, PoolConfig& defaults) {
  for (const Node& entry : node.entries()) {
    if (entry.key() == "match") entry.fail("belongs in an entry of `filesystems`, not in `defaults`");
  }
  read_pool_entry(node, defaults);
}

// Entries are read last, so that defaults apply whichever file gives them.
Config merge(const std::vector<Node>& documents) {
  Config config;
  std::vector<Node> entries;
  for (const Node& document : documents) {
    for (const Node& top : document.entries()) {
      if (top.key() == "interval") {
        config.interval = top.read(parse_duration);
        if (config.interval < 0.1 || config.interval > kHour) top.fail("must be from 100ms to 1h");
      } else if (top.key() == "defaults") {
        read_defaults(top, config.defaults);
      } else if (top.key() == "filesystems") {
        for (const Node& entry : top.items()) entries.push_back(entry);
      } else if (top.key() == "metrics") {
        read_metrics(top, config.metrics);
      } else if (top.key() == "hooks") {
        for (const Node& entry : top.items()) config.hooks.push_back(read_hook(entry));
      } else {
        top.fail_as_unknown({"interval", "defaults", "filesystems", "metrics", "hooks"});
      }
    }
  }
  if (entries.size() * join(pool_entry_lines(config.defaults)).size() > kLargestExpansion) {
    entries.back().fail("with `defaults` copied to each of " + std::to_string(entries.size()) +
                        " entries, the config would be over 2 MiB; list devices under their own filesystem");
  }
  std::map<std::string, std::string> places;
  for (const Node& entry : entries) {
    PoolConfig pool = config.defaults;
    if (entry.is_map()) read_pool_entry(entry, pool);
    if (pool.match.empty()) entry.fail("each entry needs `match`, as in `- match: /srv/pool`");
    if (const auto [first, is_new] = places.try_emplace(pool.match, entry.place()); !is_new) {
      entry.fail(pool.match + " is already listed at " + first->second);
    }
    config.filesystems.push_back(pool);
  }
  return config;
}

}  // namespace

Config parse_config(const std::string& text, const std::string& file_name) {
  return merge({Node::parse(text, file_name)});
}

ConfigFile read_config_file(const std::string& path) {
  if (is_named_pipe(path)) throw UsageError("the config " + path + " is a named pipe (FIFO), not a file");
  auto text = read_file(path, kLargestConfig);
  if (!text) throw UsageError("cannot read the config " + path + ": " + error_text(errno));
  return {path, std::move(*text)};
}

std::vector<ConfigFile> read_config(const std::string& path, bool must_exist) {
  std::vector<ConfigFile> files;
  if (must_exist || exists(path)) files.push_back(read_config_file(path));
  const std::string folder = parent_of(path) + "/conf.d/";
  Bytes total = files.empty() ? 0 : std::min<Bytes>(files.front().text.size(), kLargestConfig);
  for (const std::string& entry : list_directory(folder)) {
    if (!entry.ends_with(".yaml") || entry.starts_with('.')) continue;
    total += files.emplace_back(read_config_file(folder + entry)).text.size();
    if (total > kLargestConfig) throw UsageError(folder + entry + ": with it, the config is larger than 1 MiB");
  }
  return files;
}

Config config_from(const std::vector<ConfigFile>& files) {
  std::vector<Node> documents;
  documents.reserve(files.size());
  for (const ConfigFile& file : files) documents.push_back(Node::parse(file.text, file.path));
  Config config = merge(documents);
  for (const ConfigFile& file : files) {
    config.files.push_back(file.path);
    if (!config.hooks.empty() && config.hook_refusal.empty()) config.hook_refusal = distrust_of(file.path).value_or("");
  }
  return config;
}

std::string to_yaml(const Config& config) {
  std::string text = "interval: " + exact_duration(config.interval) + "\n";
  text += "metrics:\n  " + join(metrics_lines(config.metrics), "\n  ") + "\n";
  text += config.hooks.empty() ? "hooks: []\n" : "hooks:\n";
  for (const Hook& hook : config.hooks) text += "  - " + join(hook_lines(hook), "\n    ") + "\n";
  text += "defaults:\n  " + join(pool_entry_lines(config.defaults), "\n  ") + "\n";
  text += config.filesystems.empty() ? "filesystems: []\n" : "filesystems:\n";
  for (const PoolConfig& pool : config.filesystems) text += "  - " + join(pool_entry_lines(pool), "\n    ") + "\n";
  return text;
}

std::string digest_of(const Config& config) { return std::to_string(std::hash<std::string>{}(to_yaml(config))); }

std::string yaml_scalar(const std::string& text) {
  YAML::Emitter emitter;
  if (printable(text) != text) emitter << YAML::DoubleQuoted;
  emitter << text;
  return emitter.c_str();
}

}  // namespace tierd
