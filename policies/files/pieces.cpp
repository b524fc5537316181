#include "policies/files/pieces.hpp"

#include "policies/core/tunables.hpp"

namespace tierd {

SizeClass copy_class_of(Bytes length, bool kernel_has_classes) {
  return kernel_has_classes && length <= tunables::kSmallExtent ? SizeClass::small : SizeClass::medium;
}

Bytes next_piece(Bytes left_of_run) {
  if (left_of_run <= tunables::kLongestPiece) return left_of_run;
  return left_of_run - tunables::kLongestPiece > tunables::kSmallExtent ? tunables::kLongestPiece
                                                                        : tunables::kLongestPiece / 2;
}

Bytes next_piece(const Parts& parts) {
  Bytes run = 0;
  for (const Part& part : parts) {
    const bool goes_on = part.offset == parts.front().offset + run && part.written == parts.front().written;
    if (!goes_on || run > 2 * tunables::kLongestPiece) break;
    run += part.length;
  }
  return next_piece(run);
}

std::vector<Part> take_piece(Parts& parts, Bytes length) {
  const FileRange range{parts.front().offset, parts.front().offset + length};
  std::vector<Part> piece;
  while (!parts.empty() && parts.front().offset < range.to) {
    Part& first = parts.front();
    piece.push_back({first.within(range), first.verdict});
    first = {first.within({range.to}), first.verdict};
    if (first.length == 0) parts.pop_front();
  }
  return piece;
}

void add_unchanged(std::vector<FileRange>& ranges, const std::vector<Part>& piece, const FileExtent& now,
                   int64_t shift) {
  auto part = std::ranges::upper_bound(piece, shifted(now.offset, -shift), {}, &Part::end);
  for (; part != piece.end() && shifted(part->offset, shift) < now.end(); ++part) {
    if (now.address != part->address || now.written != part->written ||
        Sharer::of({}, now).origin != Sharer::of({}, *part).origin + shift)
      continue;
    const FileExtent same = now.within({shifted(part->offset, shift), shifted(part->end(), shift)});
    append_run(ranges, {same.offset, same.end()});
  }
}

void PieceTally::add(const FileExtent& extent) {
  if (extent.offset != run_.to) {
    earlier_runs_ = total();
    run_.from = extent.offset;
  }
  run_.to = extent.end();
}

BytesByClass PieceTally::total() const {
  BytesByClass all = earlier_runs_;
  all[copy_class_of(run_.to - run_.from, kernel_has_classes_)] += run_.to - run_.from;
  return all;
}

}  // namespace tierd
