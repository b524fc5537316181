#include "files/chosen_files.hpp"

#include <fmt/format.h>

#include "base/clock.hpp"
#include "files/file_scan.hpp"
#include "policies/files/hot_choice.hpp"

namespace tierd {
namespace {

// Files that are renamed during a walk are found by the next look.
constexpr int kMostLooks = 8;
// The database may lie on the pool, where each record would cause the next.
constexpr uint64_t kGenerationsBetweenRecords = 100;
constexpr Seconds kScanWorthARecord = 1;

// With other folders, other SSDs or other mount options, files that have not changed can be misplaced.
std::string signature_of(const FileView& view) {
  const auto text = [](const auto& entry) {
    return fmt::format("{}{}/{}", entry.second == Rule::slow ? "-" : "", entry.first.subvolume, entry.first.inode);
  };
  std::string signature = join(view.rules.listed(), ",", text);
  for (const Device& device : view.layout.devices)
    signature += device.role == Role::prefer_metadata ? "+" + std::to_string(device.id) : "";
  return signature;
}

}  // namespace

BytesByClass ChosenFiles::find(const PoolFacts& facts, ChosenFilesRecord& record, FileView& view, FileWork& work) {
  const uint64_t generation = Sysfs(view.btrfs.uuid()).generation().value_or(0);
  // A record that is not this one's own is of another tierd, which has moved files meanwhile.
  if (std::string signature = signature_of(view); signature != signature_ || (record != last_stored_ && !by_command_))
    start_over(by_command_ ? ChosenFilesRecord{} : record, std::move(signature), generation);

  const bool relocated = has_relocated(view.layout);
  // Only a walk tells how much of each chunk is theirs.
  if (relocated && sightings_.to_relocate.empty() && uptime() >= next_cheap_walk_) walk_next_time();
  if (relocated) looks_ = std::min(looks_, 1);
  const bool lost_a_chunk = has_lost_a_chunk(view.layout) || relocated;
  scan_due_ |= has_reason_to_scan() || lost_a_chunk;
  // tierd's own copies are newer than its first look, and a balance may have taken them back.
  if (scan_due_ && mode_ == FileMode::apply && motive_ == Motive::fast_files && (lost_a_chunk || looks_ <= 1))
    view.newest = generation;
  if (scan_due_ && mode_ >= FileMode::daemon && facts.paused_until) {
    work.unseen = true;
  } else if (scan_due_) {
    const bool acts = mode_ == FileMode::apply || mode_ == FileMode::daemon;
    const bool commits = acts && !facts.conditions.read_only && !facts.conditions.degradation.any();
    if (commits && (view.newest >= generation || looks_ > 0)) view.btrfs.commit();
    const Seconds began = uptime();
    Inspector inspector(view, motive_);
    const bool is_first = looks_ == 0;
    wants_to_look_ = scan(inspector, view, generation, relocated);
    looks_ += mode_ == FileMode::apply && !pending_.has_unlisted_work() ? 1 : 0;
    // Nothing else tells a command of a file that was renamed during its walk.
    wants_to_look_ |= is_first && by_command_;
    had_work_ |= uptime() - began > kScanWorthARecord;
    // A generation that is still open may gain more changes.
    if (!pending_.has_unlisted_work())
      scanned_ = std::max(scanned_, commits || view.newest < generation ? view.newest + 1 : view.newest);
    scan_due_ = false;
    if (mode_ == FileMode::apply && has_reason_to_scan()) {
      scan_due_ = true;
      last_stored_ = record;
      return find(facts, record, view, work);
    }
  }
  const BytesByClass bytes = pending_.sum_up(work);
  work.settling = mode_ >= FileMode::daemon;
  // Each look has found more.
  if (looks_ >= kMostLooks && wants_to_look_ && work.files == 0) ++work.deferred;
  had_work_ |= work.files > 0 || relocated;
  if (!by_command_ && !work.unseen &&
      work.files + work.deferred + work.refused_files + sightings_.to_relocate.size() == 0)
    remember(record);
  last_stored_ = record;
  if (motive_ == Motive::fast_files) return bytes;
  work.to_demote = bytes.total();
  return {};
}

bool ChosenFiles::has_lost_a_chunk(const Layout& layout) {
  std::vector<Bytes> ssd_chunks;
  for (const Chunk& chunk : layout.chunks) {
    if (chunk.kind == Kind::data && is_on_ssds(layout, chunk)) ssd_chunks.push_back(chunk.start);
  }
  const bool has_left = motive_ == Motive::fast_files && !std::ranges::includes(ssd_chunks, ssd_chunks_);
  ssd_chunks_ = std::move(ssd_chunks);
  return has_left;
}

bool ChosenFiles::has_relocated(const Layout& layout) {
  const auto is_gone = [&](const auto& entry) {
    const Chunk* chunk = layout.chunk_at(entry.first);
    return chunk == nullptr || chunk->kind != Kind::data ||
           is_on_ssds(layout, *chunk) == (motive_ == Motive::fast_files);
  };
  if (pending_.is_idle()) sightings_.to_copy.clear();
  return std::erase_if(sightings_.to_relocate, is_gone) > 0;
}

void ChosenFiles::walk_next_time() {
  scanned_ = 0;
  pending_ = {};
  scan_due_ = true;
}

ChosenFiles::News ChosenFiles::take_news() {
  return {std::exchange(sightings_.on_ssds, {}), std::exchange(is_whole_, false),
          std::exchange(sightings_.is_live, false)};
}

bool ChosenFiles::has_reason_to_scan() {
  std::erase_if(files(), [](const PendingFile& file) { return file.is_done(); });
  if (files().empty()) files().shrink_to_fit();
  const bool is_idle = pending_.is_idle();
  if (is_idle && pending_.has_unlisted_work()) return pending_.has_room();
  // The moves have changed every leaf that they touched. A second look leaves none of those for the next command, and
  // finds any reflink that did not follow.
  if (mode_ == FileMode::apply) return is_idle && wants_to_look_ && looks_ < kMostLooks;
  return next_retry().value_or(uptime() + 1) <= uptime();
}

void ChosenFiles::start_over(const ChosenFilesRecord& stored, std::string signature, uint64_t generation) {
  signature_ = std::move(signature);
  const bool holds = stored.signature == signature_ && stored.generation <= generation + 1;
  scanned_ = holds ? stored.generation : 0;
  recheck_ = holds ? stored.skipped : std::vector<FileId>{};
  pending_ = {};
  sightings_ = {};
  scan_due_ = true;
}

bool ChosenFiles::scan(Inspector& inspector, const FileView& view, uint64_t generation, bool after_relocation) {
  const Seconds began = uptime();
  const bool walks_all = scanned_ == 0 || pending_.needs_whole_walk(uptime());
  std::ranges::copy(pending_.take_due(uptime(), walks_all), std::back_inserter(recheck_));
  std::set<FileId> listed;
  for (const PendingFile& file : files()) listed.insert(file.id);
  if (walks_all && listed.empty()) std::tie(sightings_, is_whole_) = std::pair(Sightings{}, true);
  bool has_found = false;
  const auto is_of_interest = [&](const FileExtent& extent) {
    if (inspector.is_misplaced(extent)) return true;
    const Chunk* chunk = motive_ == Motive::fast_files ? chunk_holding(view.layout.chunks, extent.address) : nullptr;
    if (chunk == nullptr) return false;
    if (!known_to_be_live_ && extent.is_partly_overwritten()) return true;
    return is_on_ssds(view.layout, *chunk) && view.layout.file_chunk_at(chunk->start) == nullptr &&
           (after_relocation || !known_chunks_.contains(chunk->start));
  };
  const auto take = [&](const PendingFile& file) {
    has_found |= file.is_ready();
    if (!file.is_done() && pending_.add(file, uptime())) listed.insert(file.id);
  };
  FileScan scan(
      inspector.tree(), view.rules, generation,
      {[&](FileId id) { take(listed.contains(id) ? PendingFile{} : inspector.inspect(id)); },
       [&](FileId id) { take({.id = id, .hindrance = listed.contains(id) ? Hindrance::none : Hindrance::read_only}); },
       is_of_interest},
      stopping_);
  for (const FileId id : recheck_) scan.visit_again(id);
  walks_all ? scan.visit_all() : scan.visit_changed(scanned_, by_command_);
  recheck_.clear();
  Sightings seen = inspector.take_sightings();
  // New files that only a relocation can fetch are better sent to the SSDs in the first place.
  seen.is_live |= mode_ == FileMode::daemon && !walks_all && !after_relocation &&
                  std::ranges::any_of(seen.to_relocate,
                                      [&](const auto& entry) { return !sightings_.to_relocate.contains(entry.first); });
  sightings_.add(seen);
  if (walks_all && mode_ >= FileMode::daemon)
    next_cheap_walk_ = uptime() + (uptime() - began) / tunables::kShareOfTimeForSurveys;
  // Files that were made one after another mostly lie so on the disks too.
  std::ranges::sort(files(), {}, &PendingFile::id);
  return has_found;
}

void ChosenFiles::remember(ChosenFilesRecord& record) {
  ChosenFilesRecord now{signature_, scanned_};
  for (const PendingFile& file : files()) now.skipped.push_back(file.id);
  if (std::exchange(had_work_, false) || now.signature != record.signature || now.skipped != record.skipped ||
      now.generation - record.generation >= kGenerationsBetweenRecords)
    record = std::move(now);
}

BytesByChunk ChosenFiles::bytes_by_chunk(const FileView& view) const {
  FileTree tree(view.btrfs);
  std::map<Bytes, Bytes> claimed;
  const auto count = [&](FileId id) {
    tree.visit_extents(id, {}, [&](const FileExtent& extent) {
      if (const Chunk* chunk = chunk_holding(view.layout.chunks, extent.address))
        claimed[chunk->start] += extent.on_disks();
      return true;
    });
  };
  FileScan(tree, view.rules, Sysfs(view.btrfs.uuid()).generation().value_or(0), {count, [](FileId) {}}, stopping_)
      .visit_all();
  return claimed;
}

}  // namespace tierd
