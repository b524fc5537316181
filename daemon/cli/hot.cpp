// `tierd hot`.
#include <fmt/format.h>

#include <cmath>
#include <deque>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/heat_watch.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "config/config.hpp"
#include "demand/surveyor.hpp"
#include "files/read_sampler.hpp"
#include "files/rules.hpp"
#include "policies/files/hot_report.hpp"

namespace tierd {
namespace {

constexpr Seconds kUsualWatch = 30;
constexpr size_t kFilesShown = 20;
constexpr size_t kFilesInJson = 1000;

struct HotFolder {
  std::string path;
  double reads = 0;
  Bytes hot_bytes = 0;
  size_t files = 0;
};

// The most reads first. A file at the top of the pool stands for itself, since nobody would list all of that.
std::vector<HotFolder> folders_of(const HotFindings& found, const std::string& mount) {
  std::map<std::string, HotFolder> by_path;
  for (size_t index = 0; index < found.paths.size(); ++index) {
    const std::string parent = parent_of(found.paths[index]);
    HotFolder& folder = by_path[parent == mount ? found.paths[index] : parent];
    folder = {"", folder.reads + found.report.files[index].reads,
              folder.hot_bytes + found.report.files[index].hot_bytes, folder.files + 1};
  }
  std::vector<HotFolder> folders;
  folders.reserve(by_path.size());
  for (auto& [path, folder] : by_path) folders.emplace_back(folder).path = path;
  std::ranges::stable_sort(folders, std::greater{}, &HotFolder::reads);
  return folders;
}

std::string folders_text(const HotFindings& found, const std::string& mount) {
  constexpr size_t kFoldersShown = 10;
  constexpr size_t kMostSuggested = 5;
  constexpr double kLeastShareSuggested = 0.05;
  auto folders = folders_of(found, mount);
  folders.resize(std::min(folders.size(), kFoldersShown));
  std::vector<std::vector<std::string>> rows{{"OF ALL READS", "HOT PART", "FILES", "FOLDER"}};
  std::string lines;
  double share = 0;
  for (const HotFolder& folder : folders) {
    rows.push_back({percent_text(folder.reads / found.reads), size_text(folder.hot_bytes), std::to_string(folder.files),
                    folder.path});
    // The config takes no patterns, and only paths that a mount shows.
    const bool can_be_listed = folder.path.starts_with('/') && printable(folder.path) == folder.path &&
                               folder.path.find_first_of("*?") == std::string::npos;
    if (!can_be_listed || rows.size() > 1 + kMostSuggested || folder.reads / found.reads < kLeastShareSuggested)
      continue;
    lines += "        - " + yaml_scalar(folder.path) + "\n";
    share += folder.reads / found.reads;
  }
  if (lines.empty()) return table(rows, "rrrl");
  return table(rows, "rrrl") + "\n" +
         wrapped("These lines in the pool's entry would take " + percent_text(share) +
                     " of those reads. They move each folder whole, and `tierd where` gives its size.",
                 "", 0) +
         "    data:\n      fast:\n" + lines;
}

Json hot_json(const HeatWatch& watch) {
  const HotFindings found = findings_of(watch, kFilesInJson);
  Json files = Json::array();
  for (size_t index = 0; index < found.paths.size(); ++index) {
    const HotFile& file = found.report.files[index];
    files.push_back({{"path", found.paths[index]},
                     {"or_paths", found.sharers[index]},
                     {"reads", std::llround(file.reads)},
                     {"seeks", std::llround(file.seeks)},
                     {"read_share", file.reads / found.reads},
                     {"hot_bytes", file.hot_bytes}});
  }
  Json folders = Json::array();
  for (const HotFolder& folder : folders_of(found, watch.survey->pool.filesystem.path()))
    folders.push_back({{"path", folder.path},
                       {"files", folder.files},
                       {"read_share", folder.reads / found.reads},
                       {"hot_bytes", folder.hot_bytes}});
  Json gains = Json::array();
  for (const SsdGain& gain : found.report.gains)
    gains.push_back({{"ssd_bytes", gain.size}, {"read_share", gain.share}});
  return {{"uuid", watch.survey->uuid()},
          {"mount", watch.survey->pool.filesystem.path()},
          {"reads", std::llround(found.reads)},
          {"metadata_reads", std::llround(found.metadata_reads)},
          {"reads_made_once", std::llround(found.report.reads_made_once)},
          {"not_counted_during", or_null(watch.sampler ? watch.sampler->last_obstacle() : "")},
          {"from_daemon", watch.is_daemons},
          {"files", files},
          {"folders", folders},
          {"gains", gains}};
}

std::string hot_text(const HeatWatch& watch, Seconds watched) {
  const std::string& mount = watch.survey->pool.filesystem.path();
  if (!watch.sampler && !watch.is_daemons) return wrapped(mount + " has no HDD.", "", 0);
  const HotFindings found = findings_of(watch, kFilesInJson);
  const std::string obstacle = watch.sampler ? watch.sampler->last_obstacle() : "";
  if (watch.is_daemons && found.paths.empty())
    return wrapped(mount + ": the daemon has seen no file on the HDDs read again.", "", 2);
  const std::string gap = obstacle.empty() ? "" : " Reads were not counted while " + obstacle + " was running.";
  if (found.reads == 0) {
    return wrapped(mount + ": no read reached the HDDs in " + duration_text(watched) + "." + gap +
                       " Reads that the page cache answers cost them nothing. Try again while the pool is busy, or "
                       "watch for longer with --for.",
                   "", 2);
  }
  std::string text =
      watch.is_daemons
          ? wrapped(mount +
                        ": the daemon has seen these files on the HDDs read again in the last hours. To watch anew, "
                        "give --for.",
                    "", 2)
          : wrapped(fmt::format(
                        "{}: the HDDs served about {:.0f} reads in {}. Of those, {} were of metadata, and {} of data "
                        "that was read only once.{}",
                        mount, found.reads, duration_text(watched), percent_text(found.metadata_reads / found.reads),
                        percent_text(found.report.reads_made_once / found.reads), gap),
                    "", 2);
  if (found.paths.empty()) return text + "No file was read again, so none would gain from an SSD.\n";
  std::vector<std::vector<std::string>> rows{{"SEEKS", "OF ALL READS", "HOT PART", "FILE"}};
  const size_t shown = std::min(found.paths.size(), kFilesShown);
  for (size_t index = 0; index < shown; ++index) {
    const HotFile& file = found.report.files[index];
    rows.push_back({decimal(file.seeks, 0), percent_text(file.reads / found.reads), size_text(file.hot_bytes),
                    found.paths[index]});
    for (const std::string& sharer : found.sharers[index]) rows.push_back({"", "", "or", sharer});
  }
  text += "\n" + table(rows, "rrrl");
  if (const size_t more = found.report.files.size() - shown; more > 0)
    text += "  and " + counted(more, "more file") + "\n";
  if (rows.size() > 1 + shown) text += "Files joined by \"or\" share their data, and any of them may have been read.\n";
  rows = {{"SSD SPACE", "WOULD TAKE"}};
  for (const SsdGain& gain : found.report.gains)
    rows.push_back({size_text(gain.size), percent_text(gain.share) + " of the HDDs' reads"});
  return text + "\n" + table(rows, "rl") + "\n" + folders_text(found, mount);
}

}  // namespace

int hot_command(const Invocation& invocation) {
  const Pools pools = named_or_mounted(invocation, invocation.paths.load());
  require_root("hot");
  if (pools.mounted.empty()) throw Error("no btrfs filesystem is mounted");
  const Store store(invocation.paths.state_dir);
  std::deque<HeatWatch> watches;
  for (const Pool& pool : pools.mounted)
    begin_watch(watches.emplace_back(), pool, invocation.paths, !invocation.duration);

  const Seconds duration =
      std::ranges::all_of(watches, &HeatWatch::is_daemons) ? 0 : invocation.duration.value_or(kUsualWatch);
  if (!invocation.json && duration > 0)
    say("Watching reads for " + duration_text(duration) + "; Ctrl-C ends it early.");
  const Seconds watched = watch_reads(watches, store, duration);
  Json reports = Json::array();
  for (const HeatWatch& watch : watches)
    invocation.json ? reports.push_back(hot_json(watch)) : print("\n" + hot_text(watch, watched));
  if (invocation.json)
    print(json_text(Json{{"schema", kJsonSchema}, {"seconds", watched}, {"filesystems", reports}}, 2) + "\n");
  return kDone;
}

}  // namespace tierd
