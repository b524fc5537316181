#include "files/rewriter.hpp"

#include "base/clock.hpp"
#include "kernel/lock.hpp"
#include "kernel/trees.hpp"
#include "policies/files/pieces.hpp"
#include "policies/files/tunables.hpp"

namespace tierd {
namespace {

// The disks work on a whole batch at once, which is what makes small files quick.
constexpr size_t kPiecesInBatch = 128;
constexpr Bytes kBytesInBatch = 32 * MiB;
constexpr size_t kExtentsInOneVisit = 16'384;
constexpr size_t kMostMovedExtents = 100'000;
// Of a piece that was written to while it was copied, the slices of this length that were not are still moved.
constexpr Bytes kSlice = MiB;
constexpr int kMostTries = 3;

}  // namespace

void MovedExtents::add(FileId file, const FileExtent& part) {
  if (places_.size() >= kMostMovedExtents) clear();
  places_[{part.address, part.skipped}] = {file, {part.offset, part.end()}};
}

std::optional<MovedExtents::NewPlace> MovedExtents::find(const FileExtent& extent) const {
  const auto after = places_.upper_bound({extent.address, extent.skipped});
  if (after == places_.begin()) return std::nullopt;
  const auto& [old, place] = *std::prev(after);
  const Bytes from = place.range.from + extent.skipped - old.second;
  if (old.first != extent.address || from >= place.range.to) return std::nullopt;
  return NewPlace{place.file, {from, std::min(place.range.to, from + extent.length)}};
}

Rewriter::Rewriter(const Surroundings& surroundings, bool promotes)
    : at_(surroundings),
      layout_(*at_.survey.layout),
      promotes_(promotes),
      members_(at_.survey.uuid(), {at_.survey.members.begin(), at_.survey.members.end()}),
      chunks_(layout_.chunks) {}

StepOutcome Rewriter::run(std::vector<PendingFile>& files) {
  try {
    for (PendingFile& file : files) {
      const auto fits = [&](SizeClass c) { return file.bytes[c] > 0 && at_.destination.has_room(c); };
      if (!file.is_ready() || std::ranges::none_of(kSizeClasses, fits)) continue;
      if (visits_.size() >= tunables::kFilesInOneStep || is_over()) break;
      work_on(visits_.emplace_back(Visit{&file}));
    }
    flush();
  } catch (const Misdirected& error) {
    outcome_.end = StepEnd::missed;
    outcome_.detail = error.what();
    outcome_.hdds_lack_chunk = error.hdds_lack_chunk;
  }
  batch_.clear();
  copies_.clear();
  for (Visit& visit : visits_) judge(visit);
  if (!progressed_ && outcome_.end == StepEnd::finished) return {StepEnd::missed, "no file could be moved"};
  return outcome_;
}

bool Rewriter::is_over() {
  if (outcome_.end == StepEnd::finished && at_.stopping()) outcome_.end = StepEnd::stopped;
  return outcome_.end != StepEnd::finished || queued_ >= tunables::kRewrittenInOneStep;
}

void Rewriter::work_on(Visit& visit) {
  PendingFile& file = *visit.file;
  FileTree& tree = at_.inspector.tree();
  visit.may_share = file.tries == 0;
  visit.resumed = file.resume_at > 0;
  Extents extents;
  Bytes listed = 0;
  tree.visit_extents(
      file.id, {std::max(file.resume_at, file.range.from), file.range.to}, [&](const FileExtent& extent) {
        if (at_.inspector.is_misplaced(extent)) listed += extents.emplace_back(extent).length;
        visit.unfinished = extents.size() >= kExtentsInOneVisit || listed > 2 * tunables::kRewrittenInOneStep;
        return !visit.unfinished;
      });
  const auto inode = extents.empty() ? std::nullopt : tree.inode(file.id);
  if (!inode) return;
  visit.inode = *inode;
  visit.opened = std::make_shared<Fd>(at_.inspector.open(file, *inode));

  file.resume_at = extents.back().end();
  while (*visit.opened && !extents.empty() && !is_over() && file.hindrance == Hindrance::none) {
    if (!visit.may_share || !share_earlier_copy(visit, extents.front())) {
      queue_piece(visit, extents);
    } else if (extents.front().length == 0) {
      extents.pop_front();
    }
  }
  if (!extents.empty()) file.resume_at = extents.front().offset;
  visit.unfinished |= !extents.empty();
  visit.opened.reset();
}

bool Rewriter::share_earlier_copy(Visit& visit, FileExtent& extent) {
  const auto earlier = at_.moved.find(extent);
  if (!earlier) return false;
  // Unless this works, the rest of the file is copied in whole pieces.
  visit.may_share = false;
  flush();
  PendingFile source{earlier->file};
  const auto inode = at_.inspector.tree().inode(source.id);
  const Fd opened = inode ? at_.inspector.open(source, *inode) : Fd();
  bool has_moved = static_cast<bool>(opened);
  at_.inspector.tree().visit_extents(source.id, earlier->range,
                                     [&](const FileExtent& now) { return has_moved &= now.address != extent.address; });
  const Bytes length = std::min(earlier->range.to - earlier->range.from, tunables::kLongestPiece);
  const FileRange range{extent.offset,
                        std::min<Bytes>(extent.offset + length, lseek(visit.opened->get(), 0, SEEK_END))};
  if (!has_moved || range.to <= range.from) return false;
  read_ahead(opened.get(), {earlier->range.from, earlier->range.from + length});
  read_ahead(visit.opened->get(), range);
  const Lock alone = Lock::wait_for(at_.survey.uuid(), Lock::Purpose::backrefs, at_.stopping);
  if (deduplicate(opened.get(), earlier->range.from, visit.opened->get(), range) != 0) return false;
  visit.may_share = visit.attempted = true;
  visit.moved[size_class_of(length, layout_.size_classes)] += length;
  queued_ += length;
  extent = extent.within({extent.offset + length});
  return true;
}

// Takes the next piece off the front of the extents.
void Rewriter::queue_piece(Visit& visit, Extents& extents) {
  const Bytes from = extents.front().offset;
  Bytes run_end = extents.front().end();
  for (auto next = extents.begin() + 1;
       next != extents.end() && next->offset == run_end && run_end - from <= 2 * tunables::kLongestPiece; ++next) {
    if (visit.may_share && at_.moved.find(*next)) break;
    run_end = next->end();
  }
  const Bytes wanted = next_piece(run_end - from);
  Piece piece{&visit, visit.opened, {}, size_class_of(wanted, layout_.size_classes)};
  piece.room = at_.destination.take_room(piece.size_class, wanted);
  const Bytes to = from + (piece.room.length > 0 ? piece.room.length : wanted);
  while (!extents.empty() && extents.front().offset < to) {
    piece.parts.push_back(extents.front().within({from, to}));
    extents.front() = extents.front().within({to});
    if (extents.front().length == 0) extents.pop_front();
  }
  if (piece.room.length == 0) return;

  for (const FileExtent& part : piece.parts) at_.moved.add(visit.file->id, part);
  read_ahead(piece.opened->get(), {from, to});
  visit.attempted = true;
  queued_ += to - from;
  batched_ += to - from;
  batch_.push_back(std::move(piece));
  if (batch_.size() >= kPiecesInBatch || batched_ >= kBytesInBatch) flush();
}

void Rewriter::flush() {
  std::vector<Piece> batch = std::exchange(batch_, {});
  batched_ = 0;
  if (batch.empty() || outcome_.end != StepEnd::finished) return;
  std::map<std::pair<bool, bool>, size_t> taken;
  for (Piece& piece : batch) write_copy(piece, taken);
  std::erase_if(batch, [&](const Piece& piece) { return piece.copy == nullptr || !has_landed(piece); });
  // A write that one mirror failed counts as done, and the copy would be less redundant than the file.
  if (const Degradation found = members_.sample(); found.any()) {
    outcome_.end = StepEnd::degraded;
    outcome_.detail = found.text();
    return;
  }
  const Lock alone = Lock::wait_for(at_.survey.uuid(), Lock::Purpose::backrefs, at_.stopping);
  for (const Piece& piece : batch) commit_to(piece);
}

void Rewriter::write_copy(Piece& piece, std::map<std::pair<bool, bool>, size_t>& taken) {
  PendingFile& file = *piece.visit->file;
  buffer_.resize(std::max<size_t>(buffer_.size(), piece.room.length));
  const ssize_t count =
      pread(piece.opened->get(), buffer_.data(), piece.room.length, static_cast<off_t>(piece.offset()));
  if (count < 0) {
    file.hindrance = Hindrance::failed;
    file.error = errno;
  }
  if (count <= 0) return;
  piece.length = static_cast<Bytes>(count);

  const bool checksummed = piece.visit->inode.checksummed;
  const std::pair kind(checksummed, checksummed && file.tries == 0 && at_.destination.may_compress());
  auto& copies = copies_[kind];
  if (taken[kind] == copies.size()) copies.emplace_back(at_.btrfs, at_.home, kind.first, kind.second);
  piece.copy = &copies[taken[kind]++];
  piece.copy->clear();
  at_.destination.steer(*piece.copy, piece.room, checksummed, piece.length, kind.second);
  piece.copy->write({buffer_.data(), piece.length});
  if (promotes_) at_.promoted += piece.length;
}

bool Rewriter::has_landed(const Piece& piece) {
  const auto is_right = [&](const FileExtent& extent) {
    const Chunk& chunk = chunk_holding_new(at_.btrfs, chunks_, extent.address);
    return is_on_ssds(layout_, chunk) == promotes_ && chunk.profile == layout_.profile(Kind::data);
  };
  if (std::ranges::all_of(piece.copy->wait_until_written(), is_right)) return true;
  piece.visit->excused |= at_.destination.missed(piece.room);
  return false;
}

void Rewriter::commit_to(const Piece& piece) {
  // The kernel compares contents alone, and would fill a hole that has been punched into zeros since.
  std::vector<FileRange> unchanged;
  at_.inspector.tree().visit_extents(piece.visit->file->id, {piece.offset(), piece.parts.back().end()},
                                     [&](const FileExtent& part) {
                                       if (!at_.inspector.is_misplaced(part)) return true;
                                       if (unchanged.empty() || unchanged.back().to != part.offset)
                                         unchanged.push_back({part.offset});
                                       unchanged.back().to = part.end();
                                       return true;
                                     });
  const auto share = [&](FileRange range) {
    const FileRange read{range.from, std::min(range.to, piece.offset() + piece.length)};
    if (read.to <= read.from) return true;
    if (!deduplicate_range(*piece.visit, piece.copy->fd(), CopyFile::kStart + read.from - piece.offset(),
                           piece.opened->get(), read))
      return false;
    piece.visit->moved[piece.size_class] += range.to - range.from;
    return true;
  };
  for (const FileRange& range : unchanged) {
    if (share(range) || range.to - range.from <= kSlice) continue;
    for (Bytes at = range.from; at < range.to; at += kSlice) share({at, std::min(at + kSlice, range.to)});
  }
}

bool Rewriter::deduplicate_range(Visit& visit, int source, Bytes source_offset, int target, FileRange range) {
  const int error = deduplicate(source, source_offset, target, range);
  if (error == EIO || error == ENOSPC || error == EROFS) fail_with_errno("cannot make a file share its copy", error);
  // The first two mean that the file has changed, or has become shorter.
  if (error != EBADE && error != EINVAL && error != 0) {
    visit.file->hindrance = error == ETXTBSY ? Hindrance::swap : Hindrance::failed;
    visit.file->error = error;
  }
  return error == 0;
}

void Rewriter::judge(Visit& visit) {
  PendingFile& file = *visit.file;
  const PendingFile before = file;
  const bool goes_on = visit.unfinished && visit.moved.total() > 0 && file.hindrance == Hindrance::none &&
                       std::ranges::all_of(kSizeClasses, [&](SizeClass c) {
                         return visit.moved[c] == 0 || visit.moved[c] < file.bytes[c];
                       });
  if (goes_on) {
    // Reading all the extents of a huge file after each step would take longer than copying it.
    for (const SizeClass size_class : kSizeClasses) file.bytes[size_class] -= visit.moved[size_class];
  } else {
    file = at_.inspector.inspect(file.id, file.range);
    if (file.bytes.total() > 0 && file.hindrance == Hindrance::none) {
      const bool fruitless = file.bytes.total() >= before.bytes.total() && visit.attempted && !visit.excused &&
                             outcome_.end == StepEnd::finished;
      file.tries = before.tries + (fruitless ? 1 : 0);
      file.hindrance =
          file.tries >= kMostTries && before.hindrance == Hindrance::none ? Hindrance::changing : before.hindrance;
      file.error = before.error;
      // What had no room may come before what has.
      if (visit.unfinished && !visit.attempted) file.resume_at = before.resume_at;
    }
  }
  file.visited = true;
  file.was_attempted = visit.attempted || outcome_.end != StepEnd::finished;
  if (file.hindrance != Hindrance::none) file.not_before = uptime() + tunables::kRetryFilesAfter;
  const Bytes moved = std::min(visit.moved.total(), minus_or_zero(before.bytes.total(), file.bytes.total()));
  outcome_.rewritten += moved;
  outcome_.files += moved > 0 ? 1 : 0;
  progressed_ |= visit.attempted || visit.unfinished || !file.is_ready() || file.bytes.values != before.bytes.values ||
                 visit.resumed;
}

}  // namespace tierd
