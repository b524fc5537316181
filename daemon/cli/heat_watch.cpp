#include "cli/heat_watch.hpp"

#include "base/clock.hpp"
#include "btrfs/file_tree.hpp"
#include "cli/terminal.hpp"
#include "demand/surveyor.hpp"
#include "files/rules.hpp"
#include "service/status.hpp"

namespace tierd {
namespace {

void sample(HeatWatch& watch, const Store& store) {
  if (!watch.sampler) return;
  const Pool& pool = watch.survey->pool;
  if (fingerprint_of(pool.filesystem) != watch.survey->fingerprint) {
    if (Survey survey = take_survey(pool, store); survey.layout)
      watch.survey = std::make_shared<const Survey>(std::move(survey));
  }
  watch.sampler->take(watch.survey, [&](const SampledRead& read, bool /*from_hdd*/) { watch.table.note(read); });
}

}  // namespace

std::optional<HeatTable> daemons_heat(const Pool& pool, const Paths& paths) {
  // A daemon that is in the middle of a step answers only afterwards, and what it saved earlier must then do.
  constexpr Seconds kPatience = 3;
  if (!pool.managed || !pool.config.data || !pool.config.data->hot) return std::nullopt;
  const Seconds give_up_at = uptime() + kPatience;
  for (bool start = true; uptime() < give_up_at; start = false, sleep_for(0.02)) {
    const auto answer =
        request_from_daemon(paths, {{"command", "save-heat"}, {"uuid", pool.filesystem.uuid}, {"start", start}});
    if (!answer) return std::nullopt;
    if (answer->value("saved", true)) break;
  }
  HeatTable table = Store(paths.state_dir).heat(pool.filesystem.uuid);
  return table.regions().empty() ? std::nullopt : std::optional(std::move(table));
}

void begin_watch(HeatWatch& watch, const Pool& pool, const Paths& paths, bool may_ask_daemon) {
  watch.survey = std::make_shared<const Survey>(take_survey(pool, Store(paths.state_dir)));
  if (!watch.survey->layout)
    throw Error(pool.filesystem.path() + ": the chunk map cannot be read now; see `tierd status`");
  if (auto table = may_ask_daemon ? daemons_heat(pool, paths) : std::nullopt) {
    watch.table = std::move(*table);
    watch.is_daemons = true;
    return;
  }
  try {
    if (std::ranges::any_of(watch.survey->members, is_hdd)) watch.sampler.emplace(*watch.survey, true);
  } catch (const Error& error) {
    throw Error(std::string("reads cannot be traced: ") + error.what() + ". Every other command still works.");
  }
}

Seconds watch_reads(std::deque<HeatWatch>& watches, const Store& store, Seconds duration) {
  constexpr Seconds kDrainInterval = 0.25;
  catch_stop_signals();
  const Seconds began = uptime();
  while (uptime() < began + duration && !stop_signal_caught()) {
    sleep_for(std::clamp(began + duration - uptime(), 0.0, kDrainInterval));
    for (HeatWatch& watch : watches) sample(watch, store);
  }
  return uptime() - began;
}

HotFindings findings_of(const HeatWatch& watch, size_t most_named) {
  const Survey& survey = *watch.survey;
  const Btrfs btrfs(survey.pool.filesystem);
  FileTree tree(btrfs);
  HotFindings found{.metadata_reads = watch.sampler ? watch.sampler->of_metadata() : 0};
  const double other_reads = found.metadata_reads + (watch.sampler ? watch.sampler->of_unknown_files() : 0);
  const auto on_hdds = [&](const Region& region) {
    Bytes size = 0;
    tree.visit_extents(region.file, region.range(), [&](const FileExtent& extent) {
      const Chunk* chunk = chunk_holding(survey.layout->chunks, extent.address);
      size += extent.written && chunk != nullptr && !is_on_ssds(*survey.layout, *chunk) ? extent.length : 0;
      return true;
    });
    return size;
  };
  // The daemon counts the SSDs' reads too.
  HeatTable::Regions regions = watch.table.regions();
  if (watch.is_daemons) std::erase_if(regions, [&](const auto& entry) { return on_hdds(entry.first) == 0; });
  found.report = report_heat({std::move(regions), 0}, other_reads, on_hdds);
  found.reads = other_reads + found.report.reads_made_once;
  for (const HotFile& file : found.report.files) {
    found.reads += file.reads;
    if (found.paths.size() == most_named) continue;
    found.paths.push_back(path_of(file.id, tree, survey.pool.filesystem));
    auto& sharers = found.sharers.emplace_back();
    for (const FileId sharer : watch.sampler ? watch.sampler->sharers_of(file.id) : std::set<FileId>{})
      sharers.push_back(path_of(sharer, tree, survey.pool.filesystem));
  }
  return found;
}

}  // namespace tierd
