#include "files/rewriter.hpp"

#include "base/clock.hpp"

namespace tierd {
namespace {

constexpr size_t kExtentsInOneVisit = 16'384;

}  // namespace

StepOutcome Rewriter::run(std::vector<PendingFile>& files) {
  try {
    for (PendingFile& file : files) {
      const auto fits = [&](SizeClass c) { return file.bytes[c] > 0 && at_.destination.has_room(c); };
      if (!file.is_ready() || std::ranges::none_of(kCopyClasses, fits)) continue;
      if (visits_.size() >= tunables::kFilesInOneStep || queued_ >= tunables::kRewrittenInOneStep || is_over()) break;
      work_on(visits_.emplace_back(Visit{&file}));
    }
    if (outcome_.end == StepEnd::finished) at_.copier.flush();
  } catch (const Misdirected& error) {
    outcome_ = {.end = StepEnd::missed, .detail = error.what(), .hdds_lack_chunk = error.hdds_lack_chunk};
  } catch (const Interrupted&) {
    outcome_.end = StepEnd::stopped;
  }
  at_.copier.drop_batch();
  // Also after a stop, or the space would be lost.
  Coverage renewed;
  for (const auto& [address, part] : at_.copier.take_replaced()) renew_rest_of(part, renewed);
  at_.copier.finish();
  if (const Degradation& found = at_.copier.degradation(); found.any()) outcome_ = {StepEnd::degraded, found.text()};

  for (Visit& visit : visits_) judge(visit);
  if (!progressed_ && outcome_.end == StepEnd::finished) return {StepEnd::missed, "no file could be moved"};
  return outcome_;
}

bool Rewriter::is_over() {
  if (outcome_.end == StepEnd::finished && at_.stopping()) outcome_.end = StepEnd::stopped;
  return outcome_.end != StepEnd::finished || at_.copier.has_given_up();
}

void Rewriter::work_on(Visit& visit) {
  PendingFile& file = *visit.file;
  visit.resumed = file.resume_at > 0;
  const auto inode = at_.inspector.tree().inode(file.id);
  if (!inode) return;
  InspectedFile subject{file, *inode};
  if (at_.inspector.open(subject) < 0) return;
  Parts parts = list_parts(visit, subject);
  if (parts.empty() || !mirrors_agree(subject, parts, true)) return;
  if (!promotes_) renew_pinned_neighbours(visit, subject, parts);

  file.resume_at = parts.back().end();
  while (!parts.empty() && !is_over() && file.hindrance == Hindrance::none) queue_piece(visit, subject, parts, true);
  if (!parts.empty()) file.resume_at = parts.front().offset;
  visit.unfinished |= !parts.empty();
}

// It ends between two extents if it can, since the rest of one would have to be renewed.
Parts Rewriter::list_parts(Visit& visit, InspectedFile& subject) {
  const PendingFile& file = subject.file;
  const auto quota_room = at_.inspector.headroom().of_quotas(file.id.subvolume);
  Parts parts;
  Bytes listed = queued_;
  Bytes open_until = 0;
  const auto take = [&](const FileExtent& extent) {
    if (!at_.inspector.is_misplaced(extent)) return true;
    const auto verdict = at_.inspector.judge(subject, extent);
    if (verdict->hindrance != Hindrance::none) return true;
    const bool is_charged = quota_room && !charged_.contains(extent.address);
    visit.unfinished = parts.size() >= kExtentsInOneVisit ||
                       listed >= tunables::kRewrittenInOneStep * (extent.offset < open_until ? 2 : 1) ||
                       (is_charged && charged_to_quotas_ + extent.disk_length > *quota_room);
    if (visit.unfinished) return false;
    if (is_charged && charged_.insert(extent.address).second) charged_to_quotas_ += extent.disk_length;
    open_until = std::max(open_until, extent.span().to);
    for (const FileExtent& part : verdict->sharers.size() > 1 ? listed_.add(extent) : std::vector{extent})
      listed += parts.emplace_back(Part{part, verdict}).length;
    return true;
  };
  at_.inspector.tree().visit_extents(file.id, {std::max(file.resume_at, file.range.from), file.range.to}, take);
  return parts;
}

bool Rewriter::mirrors_agree(InspectedFile& subject, const Parts& parts, bool may_stop) try {
  const auto differs = [&](const Part& part) {
    return part.written && !(may_stop && is_over()) &&
           mirrors_.mirrors_differ(at_.copier.chunk_at(part.address), part, subject.opened->get());
  };
  if (subject.inode.checksummed) return true;
  if (std::ranges::any_of(parts, differs)) subject.file.hindrance = Hindrance::mirrors_differ;
  return subject.file.hindrance == Hindrance::none;
} catch (const Error& error) {
  subject.file.hindrance = Hindrance::failed;
  subject.file.error = error.code;
  return false;
}

// Takes the next piece off the front of the parts.
void Rewriter::queue_piece(Visit& visit, const InspectedFile& subject, Parts& parts, bool moves) {
  const Bytes wanted = next_piece(parts);
  Piece piece{&visit, subject.opened, subject.inode, {}, copy_class_of(wanted, layout_.size_classes), moves};
  piece.room = moves ? at_.destination.take_room(piece.size_class, wanted) : Destination::Room{wanted};
  piece.parts = take_piece(parts, piece.room.length > 0 ? piece.room.length : wanted);
  if (piece.room.length == 0) return;
  visit.attempted = true;
  if (moves) queued_ += piece.room.length;
  at_.copier.add(std::move(piece));
}

// A promotion that was killed, or one by an earlier release, may have left the old extent half replaced. This comes
// before the demotion, after which nothing would tell.
void Rewriter::renew_pinned_neighbours(Visit& visit, InspectedFile& subject, const Parts& parts) {
  const auto is_promoted = [&](const Part& part) { return file_chunk_holding(layout_, part.address) != nullptr; };
  Parts pinned;
  const auto take = [&](const FileExtent& extent) {
    if (extent.compressed || extent.length == extent.whole_length || at_.inspector.is_misplaced(extent)) return true;
    const auto inside = std::ranges::upper_bound(parts, extent.span().from, {}, &Part::end);
    if (inside == parts.end() || inside->offset >= extent.span().to || !is_promoted(*inside)) return true;
    const auto verdict = at_.inspector.judge(subject, extent);
    if (verdict->hindrance == Hindrance::none && !verdict->in_snapshots && verdict->sharers.size() == 1)
      pinned.push_back({extent, verdict});
    return true;
  };
  at_.inspector.tree().visit_extents(visit.file->id,
                                     {minus_or_zero(parts.front().offset, longest_extent(SizeClass::large)),
                                      parts.back().end() + longest_extent(SizeClass::large)},
                                     take);
  renew(subject, std::move(pinned));
}

void Rewriter::renew_rest_of(const Part& replaced, Coverage& renewed) {
  for (const Sharer& sharer : replaced.verdict->sharers) {
    const int64_t end = sharer.origin + static_cast<int64_t>(replaced.whole_length);
    Parts rest;
    at_.inspector.tree().visit_extents(
        sharer.file, {static_cast<Bytes>(std::max<int64_t>(sharer.origin, 0)), static_cast<Bytes>(end)},
        [&](const FileExtent& extent) {
          if (extent.address != replaced.address) return true;
          for (const FileExtent& part : renewed.add(extent)) rest.push_back({part, replaced.verdict});
          return true;
        });
    const auto inode = rest.empty() ? std::nullopt : at_.inspector.tree().inode(sharer.file);
    if (!inode) continue;
    InspectedFile subject{renewed_files_.emplace_back(PendingFile{sharer.file}), *inode};
    if (at_.inspector.open(subject) >= 0) renew(subject, std::move(rest));
  }
}

void Rewriter::renew(InspectedFile& subject, Parts parts) {
  if (parts.empty() || !mirrors_agree(subject, parts, false)) return;
  Visit& visit = renewals_.emplace_back(Visit{&subject.file});
  while (!parts.empty() && !at_.copier.degradation().any()) queue_piece(visit, subject, parts, false);
}

void Rewriter::judge(Visit& visit) {
  PendingFile& file = *visit.file;
  const PendingFile before = file;
  if (needs_no_new_look(visit)) {
    for (const SizeClass size_class : kCopyClasses) file.bytes[size_class] -= visit.moved[size_class];
  } else {
    file = at_.inspector.inspect(file.id, file.range);
    carry_over(file, before, visit, outcome_.end == StepEnd::finished);
  }
  file.visited = true;
  file.was_attempted = visit.attempted || visit.unfinished || outcome_.end != StepEnd::finished;
  file.put_off(uptime());
  outcome_.rewritten += visit.moved.total();
  if (visit.moved.total() > 0 && moved_files_.insert(file.id).second) ++outcome_.files;
  progressed_ |= visit.attempted || visit.unfinished || !file.is_ready() || file.bytes.values != before.bytes.values ||
                 visit.resumed;
}

}  // namespace tierd
