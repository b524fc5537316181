// `tierd hot`.
#include <fmt/format.h>

#include <cmath>
#include <deque>

#include "base/clock.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "demand/surveyor.hpp"
#include "files/read_sampler.hpp"
#include "files/rules.hpp"
#include "policies/files/hot_report.hpp"

namespace tierd {
namespace {

constexpr Seconds kUsualWatch = 30;
constexpr Seconds kDrainInterval = 0.25;
constexpr size_t kFilesShown = 20;
constexpr size_t kFilesInJson = 1000;

struct Watch {
  std::shared_ptr<const Survey> survey;
  std::optional<ReadSampler> sampler;  // none on a pool without HDDs
  HeatTable table;
};

struct HotFindings {
  HotReport report;
  std::vector<std::string> paths;                 // of the first files
  std::vector<std::vector<std::string>> sharers;  // of each of those
  double metadata_reads = 0;
  double reads = 0;
};

void sample(Watch& watch, const Store& store) {
  if (!watch.sampler) return;
  const Pool& pool = watch.survey->pool;
  if (fingerprint_of(pool.filesystem) != watch.survey->fingerprint) {
    if (Survey survey = take_survey(pool, store); survey.layout)
      watch.survey = std::make_shared<const Survey>(std::move(survey));
  }
  watch.sampler->take(watch.survey, [&](const SampledRead& read, bool /*from_hdd*/) { watch.table.note(read); });
}

HotFindings findings_of(const Watch& watch, size_t most_named) {
  const Survey& survey = *watch.survey;
  const Btrfs btrfs(survey.pool.filesystem);
  FileTree tree(btrfs);
  HotFindings found{.metadata_reads = watch.sampler ? watch.sampler->of_metadata() : 0};
  const double other_reads = found.metadata_reads + (watch.sampler ? watch.sampler->of_unknown_files() : 0);
  found.report = report_heat(watch.table, other_reads, [&](const Region& region) {
    Bytes size = 0;
    tree.visit_extents(region.file, region.range(), [&](const FileExtent& extent) {
      const Chunk* chunk = chunk_holding(survey.layout->chunks, extent.address);
      size += extent.written && chunk != nullptr && !is_on_ssds(*survey.layout, *chunk) ? extent.length : 0;
      return true;
    });
    return size;
  });
  found.reads = other_reads + found.report.reads_made_once;
  for (const HotFile& file : found.report.files) {
    found.reads += file.reads;
    if (!watch.sampler || found.paths.size() == most_named) continue;
    found.paths.push_back(path_of(file.id, tree, survey.pool.filesystem));
    auto& sharers = found.sharers.emplace_back();
    for (const FileId sharer : watch.sampler->sharers_of(file.id))
      sharers.push_back(path_of(sharer, tree, survey.pool.filesystem));
  }
  return found;
}

Json hot_json(const Watch& watch) {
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
  Json gains = Json::array();
  for (const SsdGain& gain : found.report.gains)
    gains.push_back({{"ssd_bytes", gain.size}, {"read_share", gain.share}});
  return {{"uuid", watch.survey->uuid()},
          {"mount", watch.survey->pool.filesystem.path()},
          {"reads", std::llround(found.reads)},
          {"metadata_reads", std::llround(found.metadata_reads)},
          {"reads_made_once", std::llround(found.report.reads_made_once)},
          {"not_counted_during", or_null(watch.sampler ? watch.sampler->last_obstacle() : "")},
          {"files", files},
          {"gains", gains}};
}

std::string hot_text(const Watch& watch, Seconds watched) {
  const std::string& mount = watch.survey->pool.filesystem.path();
  if (!watch.sampler) return wrapped(mount + " has no HDD.", "", 0);
  const HotFindings found = findings_of(watch, kFilesShown);
  const std::string& obstacle = watch.sampler->last_obstacle();
  const std::string gap = obstacle.empty() ? "" : " Reads were not counted while " + obstacle + " was running.";
  if (found.reads == 0) {
    return wrapped(mount + ": no read reached the HDDs in " + duration_text(watched) + "." + gap +
                       " Reads that the page cache answers cost them nothing. Try again while the pool is busy, or "
                       "watch for longer with --for.",
                   "", 2);
  }
  std::string text =
      wrapped(fmt::format("{}: the HDDs served about {:.0f} reads in {}. Of those, {} were of metadata, and {} of data "
                          "that was read only once.{}",
                          mount, found.reads, duration_text(watched), percent_text(found.metadata_reads / found.reads),
                          percent_text(found.report.reads_made_once / found.reads), gap),
              "", 2);
  if (found.paths.empty()) return text + "No file was read again, so none would gain from an SSD.\n";
  std::vector<std::vector<std::string>> rows{{"SEEKS", "OF ALL READS", "HOT PART", "FILE"}};
  for (size_t index = 0; index < found.paths.size(); ++index) {
    const HotFile& file = found.report.files[index];
    rows.push_back({decimal(file.seeks, 0), percent_text(file.reads / found.reads), size_text(file.hot_bytes),
                    found.paths[index]});
    for (const std::string& sharer : found.sharers[index]) rows.push_back({"", "", "or", sharer});
  }
  text += "\n" + table(rows, "rrrl");
  if (const size_t more = found.report.files.size() - found.paths.size(); more > 0)
    text += "  and " + counted(more, "more file") + "\n";
  if (rows.size() > 1 + found.paths.size())
    text += "Files joined by \"or\" share their data, and any of them may have been read.\n";
  rows = {{"SSD SPACE", "WOULD TAKE"}};
  for (const SsdGain& gain : found.report.gains)
    rows.push_back({size_text(gain.size), percent_text(gain.share) + " of the HDDs' reads"});
  return text + "\n" + table(rows, "rl");
}

}  // namespace

int hot_command(const Invocation& invocation) {
  const Pools pools = named_or_mounted(invocation, invocation.paths.load());
  require_root("hot");
  if (pools.mounted.empty()) throw Error("no btrfs filesystem is mounted");
  const Store store(invocation.paths.state_dir);
  std::deque<Watch> watches;
  for (const Pool& pool : pools.mounted) {
    Watch& watch = watches.emplace_back(Watch{std::make_shared<const Survey>(take_survey(pool, store))});
    if (!watch.survey->layout)
      throw Error(pool.filesystem.path() + ": the chunk map cannot be read now; see `tierd status`");
    try {
      if (std::ranges::any_of(watch.survey->members, is_hdd)) watch.sampler.emplace(*watch.survey, true);
    } catch (const Error& error) {
      throw Error(std::string("reads cannot be traced: ") + error.what() + ". Every other command still works.");
    }
  }

  catch_stop_signals();
  const Seconds began = uptime();
  const Seconds duration = invocation.duration.value_or(kUsualWatch);
  if (!invocation.json) say("Watching reads for " + duration_text(duration) + "; Ctrl-C ends it early.");
  while (uptime() < began + duration && !stop_signal_caught()) {
    sleep_for(std::clamp(began + duration - uptime(), 0.0, kDrainInterval));
    for (Watch& watch : watches) sample(watch, store);
  }
  const Seconds watched = uptime() - began;
  Json reports = Json::array();
  for (const Watch& watch : watches)
    invocation.json ? reports.push_back(hot_json(watch)) : print("\n" + hot_text(watch, watched));
  if (invocation.json)
    print(json_text(Json{{"schema", kJsonSchema}, {"seconds", watched}, {"filesystems", reports}}, 2) + "\n");
  return kDone;
}

}  // namespace tierd
