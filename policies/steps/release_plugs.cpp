#include "policies/steps/release_plugs.hpp"

namespace tierd {

StepTraits ReleasePlugs::traits() const {
  return {.action = "release",
          .text = "free the space that tierd has kept for files",
          .is_for_files = true,
          .uses_reserve = true};
}

Judgement ReleasePlugs::judge(const Trial& trial, Lessons& lessons) const {
  if (trial.missed()) return lessons.count_miss(trial.outcome.detail, trial.now);
  if (trial.after == nullptr) return {};
  if (std::ranges::any_of(abandoned, [&](Bytes start) { return trial.after->file_chunk_at(start) != nullptr; }))
    return {.event = lessons.give_up("stuck", "plugs could not be released", trial.now)};
  return {StepResult::prepared, as_change({"release", name(motive), "freed the space that tierd had kept for files"})};
}

}  // namespace tierd
