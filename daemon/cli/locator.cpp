#include "cli/locator.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/stat.h>

#include "base/clock.hpp"
#include "btrfs/extents.hpp"
#include "btrfs/handles.hpp"
#include "cli/heat_watch.hpp"
#include "pool/status_builder.hpp"
#include "report/status_json.hpp"
#include "service/status.hpp"

namespace tierd {
namespace {

// New names and extents reach the trees at a commit.
Survey committed_survey(Surveyor& surveyor, const Pool& pool) {
  if (pool.filesystem.writable() && !has_stalled_member(pool.filesystem)) Btrfs(pool.filesystem).commit();
  Survey survey = surveyor.take(pool);
  if (!survey.layout) throw Error("the chunk map cannot be read now; see `tierd status`");
  return survey;
}

std::string time_of_day(Seconds wall_time) {
  const auto time = static_cast<time_t>(wall_time);
  tm local{};
  return fmt::format("{:%H:%M:%S}", *localtime_r(&time, &local));
}

}  // namespace

Locator::Locator(const Pool& pool, const Paths& paths)
    : heat_(daemons_heat(pool, paths)),
      surveyor_(Store(paths.state_dir), heat_ ? FileMode::report_with_heat : FileMode::report),
      survey_(committed_survey(surveyor_, pool)),
      outlook_(outlook(paths)),
      metadata_(location_of_metadata(*survey_.layout)),
      btrfs_(pool.filesystem),
      tree_(btrfs_),
      finder_(surveyor_.files.rules, tree_) {}

Outlook Locator::outlook(const Paths& paths) const {
  Outlook found{*survey_.layout, survey_.claims, status_of(survey_, plan_for(survey_, {})).placement};
  found.settle_time = survey_.pool.config.data.value_or(DataSettings{}).settle_time;
  const auto answer = request_from_daemon(paths, {{"command", "status"}});
  for (const PoolStatus& pool : answer ? status_in(*answer).filesystems : std::vector<PoolStatus>{}) {
    if (pool.uuid != survey_.uuid() || !pool.managed) continue;
    found.has_daemon = true;
    found.placement = pool.placement;
    if (const auto until = pool.placement.waiting_until) found.waiting_until = time_of_day(*until);
  }
  return found;
}

Heat Locator::heat_at(FileId file, Bytes offset, Bytes& part_size) const {
  for (Bytes length = tunables::kLongestHeatRegion; heat_ && length >= tunables::kShortestHeatRegion; length /= 2) {
    const auto known = heat_->regions().find({file, offset / length, length});
    if (known == heat_->regions().end()) continue;
    part_size = std::min(part_size, length);
    return known->second;
  }
  return {};
}

bool Locator::add(FileId file, Findings& found, Seen& seen, bool is_alone) {
  // The tree has only the size that is written out. A descriptor for the path alone breaks no lease.
  struct stat status {};
  if (fstat(open_by_number(btrfs_, file, tree_.inode(file).value_or(Inode{}), O_PATH).get(), &status) != 0 ||
      !S_ISREG(status.st_mode) || (status.st_nlink > 1 && !seen.linked.insert(file).second))
    return false;
  const Layout& layout = *survey_.layout;
  const auto size = static_cast<Bytes>(status.st_size);
  const Rule rule = surveyor_.files.rules.listed().empty() ? Rule::none : finder_.rule_of(file);
  const auto listed =
      rule == Rule::none ? std::nullopt : std::optional(rule == Rule::slow ? PlacementRule::slow : PlacementRule::fast);
  const auto& pending = surveyor_.files.chosen.files();
  const auto own = std::ranges::lower_bound(pending, file, {}, &PendingFile::id);
  FileFacts facts{own != pending.end() && own->id == file ? own->obstacle() : Hindrance::none,
                  wall_time() - static_cast<Seconds>(status.st_ctime)};
  facts.is_alone = is_alone && size <= tunables::kLongestHeatRegion;

  ++found.files;
  found.size += size;
  if (heat_) {
    for (auto region = heat_->regions().lower_bound({file, 0, 0});
         region != heat_->regions().end() && region->first.file == file; ++region)
      found.seeks += region->second.seeks;
  }
  Bytes placed = 0;
  visit_file_extents(btrfs_, file, [&](const FileExtent& extent) {
    const Chunk* chunk = chunk_holding(layout.chunks, extent.address);
    if (extent.address != 0 && chunk == nullptr) return;
    placed += extent.within({0, size}).length;
    if (extent.address == 0) {
      found.bytes.parts[{metadata_, PlacementRule::metadata, {"metadata", explain(PlacementRule::metadata)}}] +=
          extent.disk_length;
      return;
    }
    // An extent takes its whole length for as long as any part of it is in use.
    if (boost::icl::contains(seen.extents, extent.address)) return;
    seen.extents.add(boost::icl::interval<Bytes>::right_open(extent.address, extent.address + extent.disk_length));
    facts.part_size = size;
    facts.heat = heat_at(file, extent.offset, facts.part_size);
    facts.is_shared = extent.compressed || extent.generation <= tree_.subvolume(file.subvolume).newest_snapshot;
    const PlacementRule placed_by = rule_for(layout, *chunk, survey_.claims, listed);
    found.bytes.parts[{location_of(layout, *chunk), placed_by, why_there(placed_by, *chunk, facts, outlook_)}] +=
        extent.disk_length;
  });
  found.unplaced += minus_or_zero(size, placed);
  return true;
}

}  // namespace tierd
