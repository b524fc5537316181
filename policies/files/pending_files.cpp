#include "policies/files/pending_files.hpp"

#include <system_error>

#include "policies/files/tunables.hpp"

namespace tierd {
namespace {

// About 12 MiB. With more, the walk is repeated once these have moved.
constexpr size_t kMostPendingFiles = 100'000;
constexpr size_t kMostSkippedFiles = 1000;
constexpr size_t kMostRefusedFiles = 10'000;
constexpr size_t kMostInspectedAgain = 10'000;
constexpr int kMostTries = 3;

void add_to(ChosenFigures& work, BytesByClass& bytes, const PendingFile& file) {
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

std::string PendingFile::why() const {
  return hindrance == Hindrance::failed ? std::generic_category().message(error) : explain(obstacle());
}

void PendingFile::put_off(Seconds now) {
  not_before = now + (is_refusal(obstacle()) ? tunables::kRetryRefusedFilesAfter : tunables::kRetryFilesAfter);
}

bool needs_no_new_look(const Visit& visit) {
  const auto has_more = [&](SizeClass c) { return visit.moved[c] == 0 || visit.moved[c] < visit.file->bytes[c]; };
  return visit.unfinished && visit.moved.total() > 0 && visit.file->hindrance == Hindrance::none &&
         std::ranges::all_of(kCopyClasses, has_more);
}

void carry_over(PendingFile& file, const PendingFile& before, const Visit& visit, bool step_finished) {
  if (!file.is_ready()) return;
  const bool fruitless =
      file.bytes.total() >= before.bytes.total() && visit.attempted && !visit.excused && step_finished;
  file.tries = before.tries + (fruitless ? 1 : 0);
  file.hindrance =
      file.tries >= kMostTries && before.hindrance == Hindrance::none ? Hindrance::changing : before.hindrance;
  file.error = before.error;
  // What had no room may come before what has.
  if (visit.unfinished && !visit.attempted) file.resume_at = before.resume_at;
}

bool PendingFiles::has_room() const { return files.size() < kMostPendingFiles; }

bool PendingFiles::add(PendingFile file, Seconds now) {
  if (is_lasting(file.hindrance) && ++skipped_ > kMostSkippedFiles) return false;
  if (!has_room() || (is_refusal(file.hindrance) && ++refused_ > kMostRefusedFiles)) {
    add_to(unlisted_, unlisted_bytes_, file);
    return false;
  }
  file.put_off(now);
  files.push_back(file);
  return true;
}

bool PendingFiles::needs_whole_walk(Seconds now) const {
  return has_unlisted_work() || (unlisted_.refused_files > 0 && now >= next_whole_walk_);
}

std::vector<FileId> PendingFiles::take_due(Seconds now, bool walks_all) {
  std::vector<FileId> due;
  const bool is_short = files.size() <= kMostInspectedAgain;
  std::erase_if(files, [&](const PendingFile& file) {
    const bool waits = is_passing(file.hindrance) || is_refusal(file.hindrance);
    const bool is_due = file.is_ready() ? is_short : !waits || file.not_before <= now;
    if (is_due) due.push_back(file.id);
    return is_due;
  });
  skipped_ = 0;
  refused_ = static_cast<size_t>(std::ranges::count_if(files, is_refusal, &PendingFile::hindrance));
  if (walks_all) {
    unlisted_ = {};
    unlisted_bytes_ = {};
    next_whole_walk_ = now + tunables::kRetryRefusedFilesAfter;
  }
  return due;
}

std::optional<Seconds> PendingFiles::next_retry() const {
  std::optional<Seconds> soonest;
  for (const PendingFile& file : files) {
    if (!file.is_ready() && !is_lasting(file.hindrance))
      soonest = std::min(soonest.value_or(file.not_before), file.not_before);
  }
  return soonest;
}

BytesByClass PendingFiles::sum_up(ChosenFigures& work) const {
  work = unlisted_;
  BytesByClass bytes = unlisted_bytes_;
  for (const PendingFile& file : files) add_to(work, bytes, file);
  work.to_write = bytes.total();
  return bytes;
}

}  // namespace tierd
