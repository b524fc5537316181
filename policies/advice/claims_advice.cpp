#include "policies/advice/claims_advice.hpp"

#include <utility>

namespace tierd {
namespace {

std::optional<Advice> advise_on_small_data(const Layout& layout, const Claims& claims) {
  const std::string left =
      size_text(claims.small_left) + " of " + size_text(claims.small_data) + " of small data stays on the HDDs, since ";
  switch (claims.small_limit) {
    case SmallLimit::none:
      break;
    case SmallLimit::no_size_classes:
      return Advice{"small-unavailable",
                    "`small: true` has no effect, since this kernel has no size classes and so mixes small extents "
                    "with large ones",
                    "Boot Linux 6.3 or later.", true};
    case SmallLimit::too_few_ssds:
      return Advice{"small-unavailable",
                    "`small: true` has no effect, since " + name(layout.profile(Kind::data)) + " data needs " +
                        counted(layout.geometry_of(Kind::data).min_devices, "SSD") +
                        " with the role prefer-metadata, each on a disk of its own",
                    "Add an SSD, or change a role.", true};
    case SmallLimit::dup:
      return Advice{"small-unavailable",
                    "`small: true` has no effect, since data is dup and both copies would share one SSD",
                    "To accept that, give the SSD the role prefer-metadata in the config.", true};
    case SmallLimit::budget:
      return Advice{"small-left",
                    left + "no further chunk fits in the budget of " + size_text(claims.budget.value_or(0)),
                    "Raise `data.budget` to move more."};
    case SmallLimit::ssd_space:
      return Advice{"small-left", left + "the SSDs have no more to spare",
                    "Add an SSD, or lower `metadata_room`, to move more."};
    case SmallLimit::hdd_space:
      return Advice{"small-left", left + "it shares chunks with large extents, and the HDDs lack the room to sort them",
                    "Delete data or add a data device to move more."};
  }
  return std::nullopt;
}

}  // namespace

std::vector<Advice> advise_on_claims(const Layout& layout, const Claims& claims) {
  std::vector<Advice> advice;
  if (claims.overdue > 0) {
    advice.push_back({"data-crowding",
                      size_text(claims.overdue) + " of data is over its budget or in the metadata's room on the SSDs, "
                                                  "and the data devices have no room for it",
                      "Delete data or add a data device; tierd then moves it.", true});
  }
  if (auto small = advise_on_small_data(layout, claims)) advice.push_back(std::move(*small));
  return advice;
}

}  // namespace tierd
