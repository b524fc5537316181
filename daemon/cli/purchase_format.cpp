#include "cli/purchase_format.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace tierd {
namespace {

std::string paragraph(const char* title, const std::string& text) {
  return wrapped(text, fmt::format("  {:<12}", title), 14);
}

std::string describe_new(const NewDisk& disk) {
  return std::string(disk.device_class == DeviceClass::ssd ? "an SSD of " : "an HDD of ") + size_text(disk.size);
}

bool can_take_small_data(const Purchase& purchase, const Survey& survey) {
  return survey.layout->size_classes && purchase.ssds >= survey.layout->geometry_of(Kind::data).min_devices;
}

std::string small_data_text(const Purchase& purchase, const Survey& survey) {
  if (purchase.small_data == 0) return "none was found.";
  const std::string kinds =
      !purchase.bulk
          ? ""
          : fmt::format(
                " Of that, {} is small files, and {} is parts of large files, mostly compressed ones, which gain less.",
                size_text(purchase.small_data - *purchase.bulk), size_text(*purchase.bulk));
  const std::string text =
      fmt::format("about {}, in extents of up to 128 KiB.{} To hold it too, you need {} of {} each.",
                  size_text(purchase.small_data), kinds, counted(purchase.ssds_needed_with_small, "SSD"),
                  size_text(purchase.advised_size_with_small));
  if (!survey.layout->size_classes) return text + " Moving it takes Linux 6.3 or later, which has size classes.";
  return survey.claims.small ? text : text + " To keep it there, set `data: {small: true}`.";
}

std::string verdict_on(const Purchase& purchase, const Layout& layout, const Plan& plan) {
  if (layout.profile(Kind::metadata) == Profile::dup)
    return "As dup, both copies of the metadata would share one SSD, and losing it would be losing the pool. With two "
           "SSDs, convert it to raid1.";
  if (purchase.ssds < purchase.ssds_needed) {
    return fmt::format("With {} of {}, about {} of metadata reads stay on HDDs.", purchase.ssds, purchase.ssds_needed,
                       percent_text(purchase.slow_read_share));
  }
  const bool fits = plan.leftover_reason.empty() &&
                    (plan.state == PlacementState::pending || plan.state == PlacementState::converged);
  if (!fits) return "With these, not all of it can move; see below.";
  return purchase.idle_with_small > 0 || purchase.small_data == 0
             ? "These are enough."
             : "These are enough for the metadata, but not for all the small data.";
}

std::string gains(const Plan& plan) {
  std::vector<std::string> parts;
  if (plan.misplaced_metadata > 0)
    parts.emplace_back(
        "listing and searching folders, `du`, backup scans, snapshots, mounting, and files of up to 2 KiB");
  if (plan.small_to_move > 0) parts.emplace_back("reading files of up to 128 KiB, and compressed files");
  return parts.empty() ? "nothing; the pool only gains room." : join(parts, "; ") + ".";
}

}  // namespace

std::string format_sizing(const Purchase& purchase, const Survey& survey) {
  std::string text =
      paragraph("Needs", fmt::format("{} of at least {} each, or better {}, for {} of {} metadata.",
                                     counted(purchase.ssds_needed, "SSD"), size_text(purchase.least_size),
                                     size_text(purchase.advised_size), size_text(purchase.metadata),
                                     name(survey.layout->profile(Kind::metadata))));
  text += paragraph("Small data", small_data_text(purchase, survey));
  if (purchase.ssds == 0) return text;
  const bool differs = can_take_small_data(purchase, survey) && purchase.small_data > 0;
  return text + paragraph("Idle", fmt::format("{} of the {} on {}{}.", size_text(purchase.idle),
                                              size_text(purchase.ssd_space), counted(purchase.ssds, "SSD"),
                                              differs ? " without small data, and " +
                                                            size_text(purchase.idle_with_small) + " with it"
                                                      : ""));
}

std::string format_purchase(const Purchase& purchase, const std::vector<NewDisk>& disks, const Survey& survey,
                            const Plan& plan) {
  const bool adds_ssd = std::ranges::count(disks, DeviceClass::ssd, &NewDisk::device_class) > 0;
  std::string text =
      "Nothing has been added. With " + join(disks, " and ", describe_new) + ":\n" + format_sizing(purchase, survey);
  if (purchase.ssds > 0) text += paragraph("Verdict", verdict_on(purchase, *survey.layout, plan));
  text += paragraph("Would move", plan.strays == 0
                                      ? "nothing, as things are."
                                      : size_text(plan.to_copy) + " in " + counted(plan.strays, "chunk") + ".");
  text += paragraph("Faster", gains(plan));
  if (plan.misplaced_metadata + plan.small_to_move > 0)
    text += paragraph("Not faster",
                      std::string("reading or writing files of over ") + (plan.small_to_move > 0 ? "128" : "2") +
                          " KiB, and most of a scrub. To choose larger files for the SSDs, see `tierd help promote`.");
  const auto prediction_text = [](const Purchase::Prediction& one) {
    return percent_text(one.read_share) + " with SSDs of " + size_text(one.size);
  };
  if (adds_ssd)
    text += paragraph(
        "Reads",
        purchase.predictions.empty()
            ? "to learn what share of the reads SSDs of each size would serve, add `--for 10m` while the pool is busy."
            : "with `hot` on, they would serve this share of what the HDDs do now: " +
                  join(purchase.predictions, ", ", prediction_text) + ".");
  if (adds_ssd)
    text += paragraph("Mind", "the SSDs become members, not a cache: losing them is losing disks of the pool.");
  return text + "\n";
}

std::string first_hdd_warning(const std::vector<NewDisk>& disks, const Layout& layout) {
  const auto new_hdds = std::ranges::count(disks, DeviceClass::hdd, &NewDisk::device_class);
  if (new_hdds == 0 || std::ranges::count(layout.devices, false, &Device::is_ssd) > new_hdds) return "";
  return "new files would be slower: this pool is all on SSDs now, and btrfs would put them on the new " +
         std::string(new_hdds > 1 ? "HDDs" : "HDD") + " too";
}

}  // namespace tierd
