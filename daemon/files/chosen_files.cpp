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
constexpr size_t kMostInspectedAgain = 10'000;
// The database may lie on the pool, where each record would cause the next.
constexpr uint64_t kGenerationsBetweenRecords = 100;
constexpr Seconds kScanWorthARecord = 1;

// With other folders or other SSDs, files that have not changed can be misplaced.
std::string signature_of(const FileRules& rules, const Layout& layout) {
  const auto text = [](const auto& entry) {
    return fmt::format("{}{}/{}", entry.second == Rule::slow ? "-" : "", entry.first.subvolume, entry.first.inode);
  };
  std::string signature = join(rules.listed(), ",", text);
  for (const Device& device : layout.devices)
    signature += device.role == Role::prefer_metadata ? "+" + std::to_string(device.id) : "";
  return signature;
}

void add_to(PendingFile& sum, const PendingFile& file) {
  const Bytes bytes = file.bytes.total();
  sum.bytes.add(file.bytes);
  sum.shared += std::min(file.shared, bytes);
  sum.held_by_snapshots += std::min(file.held_by_snapshots, bytes);
  sum.already_sent += std::min(file.already_sent, bytes);
}

}  // namespace

void ChosenFiles::find(Survey& survey, const Layout& layout, const Btrfs& btrfs, const FileRules& rules,
                       uint64_t& newest, FileWork& work) {
  const uint64_t generation = Sysfs(btrfs.uuid()).generation().value_or(0);
  ChosenFilesRecord& record = survey.memory.chosen_files;
  // A record that is not this one's own is of another tierd, which has moved files meanwhile.
  if (std::string signature = signature_of(rules, layout);
      signature != signature_ || (record != last_stored_ && !by_command_))
    start_over(by_command_ ? ChosenFilesRecord{} : record, std::move(signature), generation);

  scan_due_ |= has_reason_to_scan(layout);
  if (scan_due_) {
    // tierd's own copies are newer than its first look, and a balance may have taken them back.
    if (mode_ == FileMode::apply && motive_ == Motive::fast_files) newest = generation;
    const bool acts = mode_ == FileMode::apply || mode_ == FileMode::daemon;
    const bool commits = acts && !survey.conditions.read_only && !survey.conditions.degradation.any();
    if (commits && newest >= generation) btrfs.commit();
    const Seconds began = uptime();
    Inspector inspector(btrfs, layout, motive_, newest);
    scan(inspector, rules, generation);
    had_work_ |= uptime() - began > kScanWorthARecord;
    // A generation that is still open may gain more changes.
    if (overflowed_ == 0) scanned_ = std::max(scanned_, commits || newest < generation ? newest + 1 : newest);
    scan_due_ = false;
  }
  sum_up(work);
  had_work_ |= work.files > 0;
  if (!by_command_ && work.files + work.deferred == 0) remember(record);
  last_stored_ = record;
}

bool ChosenFiles::has_reason_to_scan(const Layout& layout) {
  std::vector<Bytes> ssd_chunks;
  for (const Chunk& chunk : layout.chunks) {
    if (chunk.kind == Kind::data && is_on_ssds(layout, chunk)) ssd_chunks.push_back(chunk.start);
  }
  const bool chunk_has_left = motive_ == Motive::fast_files && !std::ranges::includes(ssd_chunks, ssd_chunks_);
  ssd_chunks_ = std::move(ssd_chunks);
  const bool some_moved = std::erase_if(files_, [](const PendingFile& file) {
                            return file.bytes.total() == 0 && file.hindrance == Hindrance::none;
                          }) > 0;
  if (files_.empty()) files_.shrink_to_fit();
  const bool is_idle = std::ranges::none_of(files_, &PendingFile::is_ready);
  if (chunk_has_left || (is_idle && overflowed_ > 0 && files_.size() < kMostPendingFiles)) return true;
  // The moves have changed every leaf that they touched. A second look leaves none of those for the next command.
  if (mode_ == FileMode::apply) return !by_command_ && is_idle && some_moved && !std::exchange(looked_twice_, true);
  return next_retry().value_or(uptime() + 1) <= uptime();
}

void ChosenFiles::start_over(const ChosenFilesRecord& stored, std::string signature, uint64_t generation) {
  signature_ = std::move(signature);
  const bool holds = stored.signature == signature_ && stored.generation <= generation + 1;
  scanned_ = holds ? stored.generation : 0;
  recheck_ = holds ? stored.skipped : std::vector<FileId>{};
  files_.clear();
  scan_due_ = true;
}

void ChosenFiles::scan(Inspector& inspector, const FileRules& rules, uint64_t generation) {
  const bool is_short = files_.size() <= kMostInspectedAgain;
  std::erase_if(files_, [&](const PendingFile& file) {
    const bool is_due = file.is_ready() ? is_short : is_lasting(file.hindrance) || file.not_before <= uptime();
    if (is_due) recheck_.push_back(file.id);
    return is_due;
  });
  std::set<FileId> listed;
  for (const PendingFile& file : files_) listed.insert(file.id);
  size_t skipped = 0;
  overflow_ = {};
  overflowed_ = 0;

  const auto add = [&](PendingFile file) {
    if (is_lasting(file.hindrance) && ++skipped > kMostSkippedFiles) return;
    if (files_.size() >= kMostPendingFiles) {
      overflowed_ += file.is_ready() ? 1 : 0;
      if (file.is_ready()) add_to(overflow_, file);
      return;
    }
    file.not_before = uptime() + tunables::kRetryFilesAfter;
    listed.insert(files_.emplace_back(file).id);
  };
  const auto take_file = [&](FileId id) {
    if (const auto file = listed.contains(id) ? PendingFile{} : inspector.inspect(id); file.bytes.total() > 0)
      add(file);
  };
  FileScan scan(inspector.tree(), rules, generation,
                {take_file, [&](FileId id) { add({.id = id, .hindrance = Hindrance::read_only}); },
                 [&](const FileExtent& extent) { return inspector.is_misplaced(extent); }},
                stopping_);
  for (const FileId id : recheck_) scan.visit_again(id);
  scanned_ == 0 || by_command_ ? scan.visit_all() : scan.visit_changed(scanned_);
  recheck_.clear();
  // Files that were made one after another mostly lie so on the disks too.
  std::ranges::sort(files_, {}, &PendingFile::id);
}

std::optional<Seconds> ChosenFiles::next_retry() const {
  std::optional<Seconds> soonest;
  for (const PendingFile& file : files_) {
    if (file.hindrance != Hindrance::none && !is_lasting(file.hindrance))
      soonest = std::min(soonest.value_or(file.not_before), file.not_before);
  }
  return soonest;
}

void ChosenFiles::sum_up(FileWork& work) const {
  PendingFile sum = overflow_;
  work.files = overflowed_;
  for (const PendingFile& file : files_) {
    if (file.is_ready()) add_to(sum, file);
    ++(file.is_ready() ? work.files : is_lasting(file.hindrance) ? work.skipped : work.deferred);
  }
  if (motive_ == Motive::demoted_files) {
    work.to_demote = sum.bytes.total();
  } else {
    work.fast = sum.bytes;
  }
  work.to_write = sum.bytes.total() - sum.shared;
  work.held_by_snapshots = sum.held_by_snapshots;
  work.backup_growth = sum.already_sent;
}

void ChosenFiles::remember(ChosenFilesRecord& record) {
  ChosenFilesRecord now{signature_, scanned_};
  for (const PendingFile& file : files_) now.skipped.push_back(file.id);
  if (std::exchange(had_work_, false) || now.signature != record.signature || now.skipped != record.skipped ||
      now.generation - record.generation >= kGenerationsBetweenRecords)
    record = std::move(now);
}

std::vector<Bytes> ChosenFiles::spoiled_chunks(const Layout& layout, const Btrfs& btrfs, const FileRules& rules) const {
  FileTree tree(btrfs);
  std::map<Bytes, Bytes> claimed;
  const auto count = [&](FileId id) {
    tree.visit_extents(id, {}, [&](const FileExtent& extent) {
      if (const Chunk* chunk = chunk_holding(layout.chunks, extent.address)) claimed[chunk->start] += extent.length;
      return true;
    });
  };
  FileScan(tree, rules, Sysfs(btrfs.uuid()).generation().value_or(0), {count, [](FileId) {}}, stopping_).visit_all();
  return tierd::spoiled_chunks(layout, Label::fast_data, claimed);
}

}  // namespace tierd
