#include "policies/steps/open_chunks.hpp"

namespace tierd {
namespace {

std::string purpose(Claim claim, SizeClass size_class) {
  if (claim == Claim::writes) return " for " + name(size_class) + " writes";
  return size_class == SizeClass::small ? " for small files" : " for larger files";
}

}  // namespace

StepTraits OpenChunks::traits() const {
  return {
      .action = "open",
      .text = "make " + counted(count, "data chunk") + purpose(claim, size_class) + " on " + devids_text(destination),
      .length = bytes,
      .destination = destination,
      .time_fenced = estimate,
      .is_for_files = true,
      .is_preparation = true,
      .uses_reserve = promotes()};
}

// It clears no setback: only a copy that lands shows that the chunks are of any use.
Judgement OpenChunks::judge(const Trial& trial, Lessons& lessons) const {
  if (trial.missed()) return lessons.count_miss(trial.outcome.detail, trial.now);
  if (trial.after == nullptr) return {};
  const auto is_new_room = [&](const Chunk& chunk) {
    return chunk.contents.is_anchored && is_on_ssds(*trial.after, chunk) &&
           (trial.before.chunk_at(chunk.start) == nullptr ||
            trial.before.chunk_at(chunk.start)->stripes != chunk.stripes);
  };
  const size_t opened = claim == Claim::writes
                            ? static_cast<size_t>(std::ranges::count_if(trial.after->chunks, is_new_room))
                            : minus_or_zero(trial.after->file_chunks.size(), trial.before.file_chunks.size());
  const std::string disks = promotes() ? "SSDs" : "HDDs";
  if (opened == 0) return lessons.count_miss("the kernel made no data chunk on the " + disks, trial.now);
  lessons.reserved_since_move = false;
  if (claim == Claim::writes) lessons.setbacks() = {};
  if (!promotes()) {
    lessons.hdd_chunks.lacking.reset();
    lessons.hdd_chunks.opened_without_progress.insert(size_class);
  }
  return {StepResult::prepared, as_change({.kind = "open",
                                           .reason = name(motive),
                                           .message = "made " + counted(opened, "data chunk") + " on the " + disks +
                                                      purpose(claim, size_class),
                                           .numbers = {{"chunks", real(opened)}, {"fences", real(fences.size())}}})};
}

}  // namespace tierd
