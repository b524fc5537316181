#include "policies/advice/claims_advice.hpp"

#include <utility>

#include "policies/planner/verdicts.hpp"

namespace tierd {
namespace {

constexpr const char* kTooManyGaps = "the HDDs' chunks have more gaps than tierd can hold, and it would end up there";
constexpr const char* kCloseGaps =
    "Set `data.writes: true`, which closes them, or run `btrfs balance start -dusage=70`.";

std::optional<Advice> advise_on_writes(const Layout& layout, const WriteRoom& room, const FileWork& files) {
  if (!room.configured) return std::nullopt;
  const auto unavailable = [](const std::string& why, const std::string& remedy) {
    return Advice{"writes-unavailable", "`writes: true` has no effect, since " + why, remedy, true};
  };
  const auto limited = [](const std::string& why, const std::string& remedy) {
    return Advice{"writes-limited", "less room is made for new data than `write_room` asks for, since " + why, remedy};
  };
  if (files.no_write_room) return unavailable(files.no_write_room->reason, files.no_write_room->remedy);
  switch (room.limit) {
    case ClaimLimit::too_few_ssds:
      return unavailable(ssds_needed_for_data(layout), "Add an SSD, or change a role.");
    case ClaimLimit::dup:
      return unavailable("data is dup and both copies would share one SSD",
                         "If you accept that, give the SSD the role prefer-metadata in the config.");
    case ClaimLimit::daily_writes:
      return Advice{"writes-spent", "no more room is made for new data, since today's `data.daily_writes` are spent",
                    "New data goes to the HDDs until the day is over. To go on now, raise that limit."};
    case ClaimLimit::budget:
      return limited("the rest of the budget is in use", "Raise `data.budget`, or lower `data.write_room`.");
    case ClaimLimit::ssd_space:
      return limited("the SSDs have no more to spare", "Add an SSD, or lower `data.write_room`.");
    case ClaimLimit::hdd_space:
      return limited("the HDDs have no room for what would drain", "Delete data, or add an HDD.");
    default:
      return std::nullopt;
  }
}

std::optional<Advice> advise_on_small_data(const Layout& layout, const Claims& claims) {
  const std::string left =
      size_text(claims.small_left) + " of " + size_text(claims.small_data) + " of small data stays on the HDDs, since ";
  switch (claims.small_limit) {
    case ClaimLimit::none:
    case ClaimLimit::daily_writes:
      break;
    case ClaimLimit::no_size_classes:
      return Advice{"small-unavailable",
                    "`small: true` has no effect, since this kernel has no size classes and so mixes small extents "
                    "with large ones",
                    "Boot Linux 6.3 or later.", true};
    case ClaimLimit::too_few_ssds:
      return Advice{"small-unavailable", "`small: true` has no effect, since " + ssds_needed_for_data(layout),
                    "Add an SSD, or change a role.", true};
    case ClaimLimit::dup:
      return Advice{
          "small-unavailable", "`small: true` has no effect, since data is dup and both copies would share one SSD",
          "If you accept that losing the SSD loses those files, give it the role prefer-metadata in the config.", true};
    case ClaimLimit::budget:
      return Advice{
          "small-left",
          left + "small data moves in whole chunks, and no further chunk fits in the budget of " +
              size_text(claims.budget.value_or(0)),
          "Raise `data.budget` by " + size_text(Allocator(layout).stripe_size(Kind::data)) + " to move more."};
    case ClaimLimit::ssd_space:
      return Advice{"small-left", left + "the SSDs have no more to spare",
                    "Add an SSD, or lower `metadata_room`, to move more."};
    case ClaimLimit::gaps:
      return Advice{"small-left", left + kTooManyGaps, kCloseGaps};
    case ClaimLimit::hdd_space:
      return Advice{"small-left", left + "it shares chunks with large extents, and the HDDs lack the room to sort them",
                    "Delete data or add a data device to move more."};
  }
  return std::nullopt;
}

}  // namespace

std::vector<Advice> advise_on_claims(const Layout& layout, const Claims& claims, const FileWork& files) {
  std::vector<Advice> advice;
  if (claims.overdue > 0) {
    advice.push_back({"data-crowding",
                      size_text(claims.overdue) + " of data is over its budget or in the metadata's room on the SSDs, "
                                                  "and the data devices have no room for it",
                      "Delete data or add a data device; tierd then moves it.", true});
  }
  if (auto small = advise_on_small_data(layout, claims)) advice.push_back(std::move(*small));
  if (auto writes = advise_on_writes(layout, claims.room, files)) advice.push_back(std::move(*writes));
  if (claims[Claim::hot].limit == ClaimLimit::too_few_ssds || claims[Claim::hot].limit == ClaimLimit::dup) {
    advice.push_back({"hot-unavailable",
                      "`hot: true` has no effect, since " + (claims[Claim::hot].limit == ClaimLimit::dup
                                                                 ? "data is dup and both copies would share one SSD"
                                                                 : ssds_needed_for_data(layout)),
                      "Add an SSD, or change a role.", true});
  }
  if (!files.no_tracing.empty()) {
    advice.push_back({"hot-unavailable", "`hot: true` has no effect, since reads cannot be traced: " + files.no_tracing,
                      "Everything else still works. You can name the files in `data.fast` instead.", true});
  }
  if (const ClaimLimit limit = claims[Claim::hot].why_unserved; files.hot_refused > 0 && limit != ClaimLimit::none) {
    const std::string left =
        size_text(files.hot_refused) + " of hot data stays on the HDDs, since it can move only with its chunks, and ";
    advice.push_back(
        limit == ClaimLimit::gaps ? Advice{"hot-left", left + kTooManyGaps, kCloseGaps}
        : limit == ClaimLimit::daily_writes
            ? Advice{"hot-left", left + "today's `data.daily_writes` are spent", "The daemon goes on within a day."}
            : Advice{"hot-left", left + "those do not fit on the SSDs",
                     "Raise `data.budget`, or list the folder in `data.fast`. `tierd plan` then gives the cost of a "
                     "copy."});
  }
  if (files.obstacle && claims.wanted_for_files() + files.to_demote == 0)
    advice.push_back({"files-blocked", "files move only with their chunks, since " + files.obstacle->reason,
                      files.obstacle->remedy});
  if (const size_t left = files.skipped + files.deferred + files.refused_files; left > 0 && !files.by_command) {
    advice.push_back({kSkippedFilesAdvice,
                      "tierd leaves " + std::to_string(left) + " of the chosen files or snapshots where they are",
                      "`tierd plan` names them, and says why."});
  }
  return advice;
}

}  // namespace tierd
