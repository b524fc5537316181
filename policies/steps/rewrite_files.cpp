#include "policies/steps/rewrite_files.hpp"

namespace tierd {

StepTraits RewriteFiles::traits() const {
  return {.action = promotes() ? "promote" : "demote",
          .text = "copy " + size_text(most.total()) + " of files to the " + (promotes() ? "SSDs" : "HDDs"),
          .length = most.total(),
          .to_copy = most.total(),
          .is_for_files = true,
          .is_paced = true};
}

Judgement RewriteFiles::judge(const Trial& trial, Lessons& lessons) const {
  const StepOutcome& outcome = trial.outcome;
  if (trial.missed() && !outcome.hdds_lack_chunk) return lessons.count_miss(outcome.detail, trial.now);
  Judgement judgement{StepResult::rewritten};
  if (outcome.rewritten > 0) {
    lessons.setbacks() = {};
    if (!promotes() && !may_span_ssds) lessons.hdd_chunks = {};
    // File names are private, and the log and the hooks are not.
    judgement.event =
        as_change({.kind = traits().action,
                   .reason = name(motive),
                   .message = "moved " + size_text(outcome.rewritten) + " in " + counted(outcome.files, "file") +
                              " to the " + (promotes() ? "SSDs" : "HDDs"),
                   .numbers = {{"bytes", real(outcome.rewritten)}, {"files", real(outcome.files)}}});
  }
  if (!trial.missed()) return judgement;
  // The HDDs lack a chunk. That is no setback, unless what was done about the last one has not helped.
  if (may_span_ssds || lessons.hdd_chunks.opened_without_progress.contains(outcome.hdds_lack_chunk.value()))
    judgement = lessons.count_miss(outcome.detail, trial.now);
  lessons.hdd_chunks.lacking = outcome.hdds_lack_chunk;
  lessons.hdd_chunks.until_next_try.extend(trial.now);
  return judgement;
}

}  // namespace tierd
