#include "files/chosen_files.hpp"

#include <fmt/format.h>

#include "base/clock.hpp"
#include "files/file_scan.hpp"
#include "policies/files/hot_choice.hpp"

namespace tierd {
namespace {

// About 12 MiB. With more, the walk is repeated once these have moved.
constexpr size_t kMostPendingFiles = 100'000;
constexpr size_t kMostSkippedFiles = 1000;
constexpr size_t kMostRefusedFiles = 10'000;
// Files that are renamed during a walk are found by the next look.
constexpr int kMostLooks = 8;
constexpr size_t kMostInspectedAgain = 10'000;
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

void add_to(FileWork& work, BytesByClass& bytes, const PendingFile& file) {
  const Hindrance obstacle = file.obstacle();
  if (file.is_ready()) {
    ++work.files;
    bytes.add(file.bytes);
    work.costs.add(file.costs);
  }
  work.skipped += is_lasting(obstacle) ? 1 : 0;
  work.deferred += is_passing(obstacle) ? 1 : 0;
  if (!is_refusal(obstacle)) return;
  const Bytes refused = file.refused + (file.is_ready() ? 0 : file.bytes.total());
  ++work.refused_files;
  if (refused >= work.refused) work.refusal = {explain(obstacle), remedy_for(obstacle)};
  work.refused += refused;
}

}  // namespace

void ChosenFiles::find(Survey& survey, FileView& view, FileWork& work) {
  const uint64_t generation = Sysfs(view.btrfs.uuid()).generation().value_or(0);
  ChosenFilesRecord& record = survey.memory.chosen_files;
  // A record that is not this one's own is of another tierd, which has moved files meanwhile.
  if (std::string signature = signature_of(view); signature != signature_ || (record != last_stored_ && !by_command_))
    start_over(by_command_ ? ChosenFilesRecord{} : record, std::move(signature), generation);

  const bool lost_a_chunk = has_lost_a_chunk(view.layout);
  scan_due_ |= has_reason_to_scan() || lost_a_chunk;
  // tierd's own copies are newer than its first look, and a balance may have taken them back.
  if (scan_due_ && mode_ == FileMode::apply && motive_ == Motive::fast_files && (lost_a_chunk || looks_ <= 1))
    view.newest = generation;
  if (scan_due_ && mode_ >= FileMode::daemon && survey.paused_until) {
    work.unseen = true;
  } else if (scan_due_) {
    const bool acts = mode_ == FileMode::apply || mode_ == FileMode::daemon;
    const bool commits = acts && !survey.conditions.read_only && !survey.conditions.degradation.any();
    if (commits && (view.newest >= generation || looks_ > 0)) view.btrfs.commit();
    const Seconds began = uptime();
    Inspector inspector(view, motive_);
    const bool is_first = looks_ == 0;
    wants_to_look_ = scan(inspector, view.rules, generation);
    looks_ += mode_ == FileMode::apply && overflow_.files == 0 ? 1 : 0;
    // Nothing else tells a command of a file that was renamed during its walk.
    wants_to_look_ |= is_first && by_command_;
    had_work_ |= uptime() - began > kScanWorthARecord;
    // A generation that is still open may gain more changes.
    if (overflow_.files == 0)
      scanned_ = std::max(scanned_, commits || view.newest < generation ? view.newest + 1 : view.newest);
    scan_due_ = false;
    if (mode_ == FileMode::apply && has_reason_to_scan()) {
      scan_due_ = true;
      last_stored_ = record;
      return find(survey, view, work);
    }
  }
  sum_up(work);
  had_work_ |= work.files > 0;
  if (!by_command_ && !work.unseen && work.files + work.deferred + work.refused_files == 0) remember(record);
  last_stored_ = record;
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

bool ChosenFiles::has_reason_to_scan() {
  std::erase_if(files_, [](const PendingFile& file) { return file.is_done(); });
  if (files_.empty()) files_.shrink_to_fit();
  const bool is_idle = std::ranges::none_of(files_, &PendingFile::is_ready);
  if (is_idle && overflow_.files > 0) return files_.size() < kMostPendingFiles;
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
  files_.clear();
  overflow_ = {};
  overflowing_bytes_ = {};
  scan_due_ = true;
}

void ChosenFiles::add(PendingFile file) {
  if (is_lasting(file.hindrance) && ++skipped_ > kMostSkippedFiles) return;
  if (files_.size() >= kMostPendingFiles || (is_refusal(file.hindrance) && ++refused_ > kMostRefusedFiles))
    return add_to(overflow_, overflowing_bytes_, file);
  file.put_off();
  files_.push_back(file);
}

bool ChosenFiles::scan(Inspector& inspector, const FileRules& rules, uint64_t generation) {
  const bool is_short = files_.size() <= kMostInspectedAgain;
  const bool walks_all =
      scanned_ == 0 || overflow_.files > 0 || (overflow_.refused_files > 0 && uptime() >= next_whole_walk_);
  std::erase_if(files_, [&](const PendingFile& file) {
    const bool waits = is_passing(file.hindrance) || is_refusal(file.hindrance);
    const bool is_due = file.is_ready() ? is_short : !waits || file.not_before <= uptime();
    if (is_due) recheck_.push_back(file.id);
    return is_due;
  });
  std::set<FileId> listed;
  for (const PendingFile& file : files_) listed.insert(file.id);
  skipped_ = 0;
  refused_ = static_cast<size_t>(std::ranges::count_if(files_, is_refusal, &PendingFile::hindrance));
  if (walks_all) {
    overflow_ = {};
    overflowing_bytes_ = {};
    next_whole_walk_ = uptime() + tunables::kRetryRefusedFilesAfter;
  }

  bool has_found = false;
  const auto take = [&](const PendingFile& file) {
    if (file.is_done()) return;
    has_found |= file.is_ready();
    const size_t before = files_.size();
    add(file);
    if (files_.size() > before) listed.insert(file.id);
  };
  FileScan scan(
      inspector.tree(), rules, generation,
      {[&](FileId id) { take(listed.contains(id) ? PendingFile{} : inspector.inspect(id)); },
       [&](FileId id) { take({.id = id, .hindrance = listed.contains(id) ? Hindrance::none : Hindrance::read_only}); },
       [&](const FileExtent& extent) { return inspector.is_misplaced(extent); }},
      stopping_);
  for (const FileId id : recheck_) scan.visit_again(id);
  walks_all ? scan.visit_all() : scan.visit_changed(scanned_, by_command_);
  recheck_.clear();
  // Files that were made one after another mostly lie so on the disks too.
  std::ranges::sort(files_, {}, &PendingFile::id);
  return has_found;
}

std::optional<Seconds> ChosenFiles::next_retry() const {
  std::optional<Seconds> soonest;
  for (const PendingFile& file : files_) {
    if (!file.is_ready() && !is_lasting(file.hindrance))
      soonest = std::min(soonest.value_or(file.not_before), file.not_before);
  }
  return soonest;
}

void ChosenFiles::sum_up(FileWork& work) const {
  BytesByClass bytes = overflowing_bytes_;
  work.files = overflow_.files;
  work.costs = overflow_.costs;
  work.deferred = overflow_.deferred;
  work.refused_files = overflow_.refused_files;
  work.refused = overflow_.refused;
  work.refusal = overflow_.refusal;
  for (const PendingFile& file : files_) add_to(work, bytes, file);
  if (motive_ == Motive::demoted_files) {
    work.to_demote = bytes.total();
  } else {
    work.fast = bytes;
  }
  work.to_write = bytes.total();
  work.settling = mode_ >= FileMode::daemon;
  // Each look has found more.
  if (looks_ >= kMostLooks && wants_to_look_ && work.files == 0) ++work.deferred;
}

void ChosenFiles::remember(ChosenFilesRecord& record) {
  ChosenFilesRecord now{signature_, scanned_};
  for (const PendingFile& file : files_) now.skipped.push_back(file.id);
  if (std::exchange(had_work_, false) || now.signature != record.signature || now.skipped != record.skipped ||
      now.generation - record.generation >= kGenerationsBetweenRecords)
    record = std::move(now);
}

std::vector<Bytes> ChosenFiles::spoiled_chunks(const FileView& view) const {
  FileTree tree(view.btrfs);
  std::map<Bytes, Bytes> claimed;
  const auto count = [&](FileId id) {
    tree.visit_extents(id, {}, [&](const FileExtent& extent) {
      if (const Chunk* chunk = chunk_holding(view.layout.chunks, extent.address))
        claimed[chunk->start] += extent.length;
      return true;
    });
  };
  FileScan(tree, view.rules, Sysfs(view.btrfs.uuid()).generation().value_or(0), {count, [](FileId) {}}, stopping_)
      .visit_all();
  return tierd::spoiled_chunks(view.layout, Label::fast_data, claimed);
}

}  // namespace tierd
