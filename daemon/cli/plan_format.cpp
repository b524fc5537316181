#include "cli/plan_format.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace tierd {
namespace {

constexpr size_t kStepsShown = 12;

std::string format_step(size_t number, const Step& step) {
  std::string lines = wrapped(describe(step), fmt::format("{:>4}. ", number), 6);
  lines += wrapped(explain(common(step).motive), "      why: ", 11);
  if (common(step).fences.empty()) return lines;
  const auto fence_text = [](const Fence& f) {
    return fmt::format("devid {} from {} to {}", f.devid, size_text(f.from), size_text(f.to));
  };
  return lines + wrapped(join(common(step).fences, ", ", fence_text), "      fence: ", 13);
}

std::string format_summary(const Survey& survey, const Plan& plan) {
  const Dip dip = dip_of(plan, survey.free_space);
  std::string text =
      fmt::format("About {} to copy, in roughly {}. ", size_text(plan.to_copy), duration_text(plan.estimate));
  if (std::ranges::none_of(plan.steps, lowers_free_space))
    return wrapped(text + "Free space in `df` is not affected.", "", 0);
  text += fmt::format("Free space in `df` drops from {} to as low as {} ", size_text(survey.free_space.value_or(0)),
                      size_text(dip.lowest));
  text += dip.duration > 0 ? "for about " + duration_text(dip.duration) : "while chunks move";
  return wrapped(text + ", and then comes back; the floor is " + size_text(survey.floor.free) + ".", "", 0);
}

}  // namespace

std::string format_plan(const Survey& survey, const Plan& plan) {
  std::string lines =
      wrapped(survey.pool.filesystem.path() + ": " + name(plan.state) + ": " + plan.reason + ".", "", 2);
  if (!plan.remedy.empty()) lines += wrapped(plan.remedy, "  Next: ", 8);
  for (size_t index = 1; index < plan.blockers.size(); ++index) {
    lines += wrapped(plan.blockers[index].reason + ". " + plan.blockers[index].remedy, "  Also: ", 8);
  }
  for (const std::string& warning : survey.warnings) lines += wrapped(warning, "  Warning: ", 11);
  for (const Advice& advice : survey.advice) {
    lines += wrapped(advice.message + ". " + advice.remedy,
                     advice.urgent ? "  Warning: " : "  Note: ", advice.urgent ? 11 : 8);
  }
  for (const HintChange& change : plan.hints) lines += wrapped("change " + describe(change), "   -  ", 6);
  if (plan.steps.empty()) return lines;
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
  return lines + format_summary(survey, plan);
}

std::string format_purchase(const Purchase& purchase, const Layout& layout, const Plan& plan) {
  const auto paragraph = [](const char* title, const std::string& text) {
    return wrapped(text, fmt::format("  {:<12}", title), 14);
  };
  const bool fits = plan.leftover_reason.empty() &&
                    (plan.state == PlacementState::pending || plan.state == PlacementState::converged);
  std::string verdict = "These are enough.";
  if (layout.profile(Kind::metadata) == Profile::dup) {
    verdict = "As dup, both copies would share one SSD: after adding two, convert it to raid1.";
  } else if (purchase.ssds < purchase.ssds_needed) {
    verdict = fmt::format("With {} of {}, about {} of metadata reads stay on HDDs.", purchase.ssds,
                          purchase.ssds_needed, percent_text(purchase.slow_read_share));
  } else if (!fits) {
    verdict = "With these, not all of it can move; see below.";
  }
  return "Nothing has been added. If these disks were:\n" +
         paragraph("Needs", fmt::format("{} of at least {} each, better {}, for {} of {} metadata. {}",
                                        counted(purchase.ssds_needed, "SSD"), size_text(purchase.least_size),
                                        size_text(purchase.advised_size), size_text(purchase.metadata),
                                        name(layout.profile(Kind::metadata)), verdict)) +
         paragraph("Would move", plan.strays == 0
                                     ? "nothing, as things are."
                                     : size_text(plan.to_copy) + " in " + counted(plan.strays, "chunk") + ".") +
         paragraph(
             "Faster",
             "listing and searching folders, `du`, backup scans, snapshots, mounting, and files of up to 2 KiB.") +
         paragraph("Not faster", "reading or writing larger files, and most of a scrub.") +
         paragraph("Mind", "the SSDs become members, not a cache: losing them is losing disks of the pool.") + "\n";
}

}  // namespace tierd
