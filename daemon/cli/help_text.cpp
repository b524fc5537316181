#include "cli/help_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

namespace tierd {
namespace {

struct Example {
  std::string arguments;
  std::string remark;
};

struct CommandHelp {
  std::string summary;
  std::vector<Example> examples;
};

const CommandHelp& help_of(const std::string& command) {
  static const std::map<std::string, CommandHelp> all{
      {"run",
       {"Run the daemon in the foreground", {{"run --dry-run", "log what the daemon would do, and change nothing"}}}},
      {"status",
       {"Say whether all is well, and what the SSDs do",
        {{"status", "every mounted btrfs filesystem"},
         {"status /srv/pool --watch", "each disk's latency, every second"}}}},
      {"plan",
       {"Show what would be done and why; writes nothing",
        {{"plan /srv/pool", "each move, and how low df will go"},
         {"plan /srv/pool --add nvme:1T,nvme:1T", "before buying SSDs"}}}},
      {"apply",
       {"Move everything to where it belongs, now",
        {{"apply /srv/pool", "at full speed; Ctrl-C is safe"},
         {"apply --dry-run", "the plan for what the config lists"}}}},
      {"measure",
       {"Time cold reads of metadata, small files and large files",
        {{"measure /srv/pool", "takes up to ten seconds, and only reads"}}}},
      {"where",
       {"Say how much of each file or folder is on SSDs, and why",
        {{"where /srv/pool/vm /srv/pool/photos"},
         {"where /srv/pool --depth 2", "folders, by what lies on the HDDs"},
         {"where /srv/pool --files --sort heat --limit 20"}}}},
      {"hot",
       {"Watch reads, and list the files that cost the HDDs most",
        {{"hot /srv/pool", "ask the daemon, or watch for 30 seconds"},
         {"hot /srv/pool --for 1h", "a longer watch finds more"}}}},
      {"promote",
       {"Move files or folders to the SSDs, once",
        {{"promote /srv/pool/vm --dry-run", "what it would write"}, {"promote /srv/pool/vm"}}}},
      {"demote", {"Move files or folders to the HDDs, once", {{"demote /srv/pool/vm/old.img"}}}},
      {"drain",
       {"Move everything off one device, and keep it empty",
        {{"drain /dev/nvme1n1"},
         {"drain 4 /srv/pool", "the same, by devid"},
         {"drain --cancel /dev/nvme1n1", "use it again"}}}},
      {"restore",
       {"Undo every temporary change, also after a crash", {{"restore", "on every mounted btrfs filesystem"}}}},
      {"migrate",
       {"Catch up after a kernel change, or check a kernel first",
        {{"migrate --check-kernel 6.12.0-1-amd64", "before the reboot"}, {"migrate", "after it"}}}},
      {"pause",
       {"End any move, and start none until resumed",
        {{"pause /srv/pool", "before you replace a disk"}, {"pause --for 2h", "every filesystem, for a while"}}}},
      {"resume", {"End a pause", {{"resume /srv/pool"}}}},
      {"pin",
       {"Hold the read policy at one value",
        {{"pin /srv/pool devid:2 --for 2h", "read from devid 2 where it has a copy"}}}},
      {"unpin", {"Hand the read policy back to tierd", {{"unpin /srv/pool"}}}},
      {"history",
       {"Show every decision, with its reason and numbers",
        {{"history --since 2h"}, {"history --kind health --limit 5", "the last five verdicts on disks"}}}},
      {"init",
       {"Print a config made from the live state",
        {{"init /srv/pool --write", "have the daemon look after this pool"}}}},
      {"config", {"Work with the config", {{"config check"}}}},
      {"config check",
       {"Validate the config, and print the effective settings",
        {{"config check", "the installed config"}, {"config check new.yaml", "a candidate"}}}},
      {"hooks", {"Work with the hooks", {{"hooks test"}}}},
      {"hooks test", {"Have the daemon send each hook a test event", {{"hooks test"}}}},
      {"check", {"Print one line for Nagios or Icinga, with perfdata", {{"check /srv/pool"}}}},
      {"help", {"Show the help of a command", {{"help promote"}}}},
      {"",
       {"Makes a btrfs filesystem of HDDs and SSDs faster, by keeping metadata and chosen files on the SSDs.",
        {{"status", "is all well?"},
         {"plan /srv/pool", "what would tierd do here?"},
         {"help plan", "more on one command"}}}},
  };
  return all.at(command);
}

}  // namespace

HelpText help_text(const std::string& command) {
  const CommandHelp& help = help_of(command);
  size_t width = 0;
  for (const Example& example : help.examples) width = std::max(width, example.arguments.size());
  std::string footer = "Examples:\n";
  for (const auto& [arguments, remark] : help.examples)
    footer += remark.empty() ? "  tierd " + arguments + "\n"
                             : fmt::format("  tierd {:<{}}  # {}\n", arguments, width, remark);
  footer += command == "check" ? "\nExit codes: 0 OK, 1 warning, 2 critical, 3 unknown (also bad usage or config)."
                               : "\nExit codes: 0 done, 1 failed, 2 bad usage or config, 3 goal not reached.";
  return {help.summary, footer};
}

}  // namespace tierd
