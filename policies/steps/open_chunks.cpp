#include "policies/steps/open_chunks.hpp"

namespace tierd {
namespace {

const char* for_files(SizeClass size_class) {
  return size_class == SizeClass::small ? " for small files" : " for larger files";
}

}  // namespace

StepTraits OpenChunks::traits() const {
  return {.action = "open",
          .text = "make " + counted(count, "data chunk") + for_files(size_class) + " on " + devids_text(destination),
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
  const size_t opened = minus_or_zero(trial.after->file_chunks.size(), trial.before.file_chunks.size());
  const std::string disks = promotes() ? "SSDs" : "HDDs";
  if (opened == 0) return lessons.count_miss("the kernel made no data chunk on the " + disks, trial.now);
  lessons.reserved_since_move = false;
  if (!promotes()) {
    lessons.hdd_chunks.lacking.reset();
    lessons.hdd_chunks.opened_without_progress.insert(size_class);
  }
  return {StepResult::prepared,
          as_change({.kind = "open",
                     .reason = name(motive),
                     .message = "made " + counted(opened, "data chunk") + " on the " + disks + for_files(size_class),
                     .numbers = {{"chunks", real(opened)}, {"fences", real(fences.size())}}})};
}

}  // namespace tierd
