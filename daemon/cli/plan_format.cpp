#include "cli/plan_format.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/files_format.hpp"
#include "policies/advice/claims_advice.hpp"
#include "policies/core/escaping.hpp"

namespace tierd {
namespace {

constexpr size_t kStepsShown = 12;

std::string format_step(size_t number, const Step& step) {
  std::string lines = wrapped(traits(step).text, fmt::format("{:>4}. ", number), 6);
  lines += wrapped(explain(common(step).motive), "      why: ", 11);
  if (common(step).fences.empty()) return lines;
  const auto fence_text = [](const Fence& f) {
    return fmt::format("devid {} from {} to {}", f.devid, size_text(f.from), size_text(f.to));
  };
  return lines + wrapped(join(common(step).fences, ", ", fence_text), "      shrink: ", 14);
}

std::string format_summary(const Survey& survey, const Plan& plan) {
  const Dip dip = dip_of(plan, survey.free_space);
  std::string text =
      fmt::format("About {} to copy, in roughly {}. ", size_text(plan.to_copy), duration_text(plan.estimate));
  if (std::ranges::none_of(plan.steps, lowers_free_space))
    return wrapped(text + "Free space in `df` is not affected.", "", 0);
  text += "A device is shrunk for a moment, so that btrfs puts the new chunk elsewhere. ";
  text += fmt::format("Free space in `df` drops from {} to as low as {} ", size_text(survey.free_space.value_or(0)),
                      size_text(dip.lowest));
  text += dip.duration > 0 ? "for about " + duration_text(dip.duration) : "while chunks move";
  return wrapped(text + ", and then comes back. tierd never takes it below " + size_text(survey.floor.free) + ".", "",
                 0);
}

std::string writes_text(const Survey& survey) {
  const WriteRoom& room = survey.claims.room;
  if (!room.configured || room.wanted.total() == 0 || survey.files.by_command) return "";
  std::string text = "New data lands on the SSDs, which keep " + size_text(std::ranges::max(room.wanted.values)) +
                     " ready for each size of write. ";
  if (!room.to_compact.empty())
    text += fmt::format(
        "The HDDs' chunks have {} of gaps, which take new data first. Closing them moves {}. Until then, {} of a burst "
        "that fits the room lands. ",
        size_text(room.gaps), size_text(room.compaction), percent_text(room.share_that_lands()));
  if (room.to_compact.empty() && room.gaps > room.most_held && room.most_held > 0)
    text += "The first " + size_text(room.gaps - room.most_held) +
            " goes to gaps on the HDDs that can be neither held nor closed. ";
  return wrapped(text +
                     "An fsync still waits for the HDDs, since btrfs writes a superblock to every disk. For the same "
                     "reason they do not sleep while anything is written.",
                 "", 0);
}

}  // namespace

std::string format_plan(const Survey& survey, const Plan& plan, const std::vector<SkippedFile>& skipped) {
  std::string lines = wrapped(
      survey.pool.filesystem.path() + ": " + state_text(plan.state, plan.is_full) + ": " + plan.reason + ".", "", 2);
  if (!plan.remedy.empty()) lines += wrapped(plan.remedy, "  Next: ", 8);
  for (size_t index = 1; index < plan.blockers.size(); ++index) {
    lines += wrapped(plan.blockers[index].reason + ". " + plan.blockers[index].remedy, "  Also: ", 8);
  }
  for (const std::string& warning : survey.warnings) lines += wrapped(warning, "  Warning: ", 11);
  for (const Advice& advice : survey.advice) {
    if (advice.code == kSkippedFilesAdvice || survey.files.by_command) continue;
    lines += wrapped(advice.message + ". " + advice.remedy,
                     advice.urgent ? "  Warning: " : "  Note: ", advice.urgent ? 11 : 8);
  }
  for (const std::string& line : skipped_lines(skipped)) lines += "  Note: " + printable(line) + "\n";
  for (const HintChange& change : plan.hints) lines += wrapped("change " + describe(change), "   -  ", 6);
  if (plan.steps.empty()) return lines + writes_text(survey);
  for (size_t index = 0; index < std::min(plan.steps.size(), kStepsShown); ++index)
    lines += format_step(index + 1, plan.steps[index]);
  if (plan.steps.size() > kStepsShown)
    lines += "      and " + counted(plan.steps.size() - kStepsShown, "more step") + " (see --json)\n";
  if (plan.strays_left > 0) {
    lines += wrapped(counted(plan.strays_left, "chunk") + (plan.leftover_reason.empty()
                                                               ? " will be planned after these."
                                                               : " cannot follow: " + plan.leftover_reason + "."),
                     "      ", 6);
  }
  if (plan.strays_left == 0 && !plan.leftover_reason.empty())
    lines += wrapped("But " + plan.leftover_reason + ".", "      ", 6);
  lines += format_summary(survey, plan);
  for (const std::string& text : {relocation_text(survey), file_costs_text(survey)})
    lines += text.empty() ? "" : wrapped(text, "", 0);
  return lines + writes_text(survey);
}

std::string slowdown_warning(const Plan& plan) {
  if (plan.slowed == 0) return "";
  return "this makes files slower: " + size_text(plan.slowed) + " moves from SSDs to slower disks";
}

}  // namespace tierd
