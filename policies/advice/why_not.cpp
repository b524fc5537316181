#include "policies/advice/why_not.hpp"

#include <cmath>

#include "policies/planner/verdicts.hpp"

namespace tierd {
namespace {

Why why_limited(const std::string& lead, ClaimLimit limit, Bytes left, const Outlook& outlook) {
  const std::string short_by = left > 0 ? " short by " + size_text(left) : " used up";
  switch (limit) {
    case ClaimLimit::budget:
      return {"budget", lead + "the budget is" + short_by + ". Raise `data.budget`"};
    case ClaimLimit::ssd_space:
      return {"ssd-space", lead + "the SSDs' space is" + short_by + ". Add an SSD"};
    case ClaimLimit::daily_writes:
      return {"daily-writes", lead + "today's `data.daily_writes` are spent. Raise that, or wait for a day"};
    case ClaimLimit::gaps:
      return {"gaps", lead + "it would end in the gaps of the HDDs' chunks. `data.writes: true` closes them"};
    case ClaimLimit::hdd_space:
      return {"hdd-space", lead + "the HDDs lack the room to sort it from larger data. Delete data, or add an HDD"};
    case ClaimLimit::no_size_classes:
      return {"kernel", lead + "this kernel mixes it with larger data. Boot Linux 6.3 or later"};
    case ClaimLimit::dup:
      return {
          "dup",
          lead +
              "data is dup, and both copies would share one SSD. To accept that, give the SSD its role in the config"};
    default:
      return {"too-few-ssds", lead + ssds_needed_for_data(outlook.layout) + ". Add an SSD"};
  }
}

Why why_waiting(const std::string& lead, const Outlook& outlook) {
  const PlacementStatus& placement = outlook.placement;
  if (placement.state == PlacementState::blocked || placement.state == PlacementState::off ||
      (placement.state == PlacementState::impossible && !placement.is_full)) {
    const std::string& remedy = placement.remedy;
    return {"blocked",
            lead + ", but " + placement.reason + (remedy.empty() ? "" : ". " + remedy.substr(0, remedy.size() - 1))};
  }
  if (!outlook.has_daemon) return {"no-daemon", lead + ", but no daemon looks after the pool. Run `tierd apply`"};
  if (!placement.waiting_for) return {"queued", lead + ", and the daemon is about to move it"};
  const std::string why = placement.reason.substr(placement.reason.rfind("; ") + 2);
  return {"resting", lead + ", but the daemon is resting" +
                         (outlook.waiting_until.empty() ? "" : " until " + outlook.waiting_until) + " (" + why +
                         "). `tierd apply` moves it now"};
}

Why why_chosen_waits(const Chunk& chunk, const FileFacts& file, const Outlook& outlook) {
  const std::string lead = "`data.fast` lists it";
  const FileClaim& claim = outlook.claims[Claim::fast];
  if (file.hindrance != Hindrance::none) {
    std::string remedy = remedy_for(file.hindrance);
    if (file.hindrance == Hindrance::swap || is_passing(file.hindrance))
      return {name(file.hindrance), lead + ", but " + explain(file.hindrance)};
    if (!remedy.empty()) remedy.back() = ',';
    return {name(file.hindrance), lead + ", but its chunk does not fit on the SSDs, and " + explain(file.hindrance) +
                                      ". " + (remedy.empty() ? "Make" : remedy + " or make") + " room for the chunk"};
  }
  if (claim.left > 0 && claim.granted.total() == 0 && chunk.target != Tier::ssd)
    return why_limited(lead + ", but ", claim.limit, claim.left, outlook);
  // The daemon looks once in each settle time, at what was written before the last look.
  Why waiting = why_waiting(lead, outlook);
  if (outlook.has_daemon && waiting.code != "blocked" && file.unchanged_for < 2 * outlook.settle_time)
    return {"settling", lead + ", but it is still settling. It moves once it has stayed unchanged for " +
                            duration_text(outlook.settle_time)};
  return waiting;
}

Why why_not_hot(const Chunk& chunk, const FileFacts& file, const Outlook& outlook) {
  const auto lacks = [&](double has, double needs, const char* what) {
    return file.is_alone ? " It has had " + decimal(std::floor(has), 0) + " of the " + decimal(std::ceil(needs), 0) +
                               " " + what + " that it takes"
                         : " More reads would change that";
  };
  const FileClaim& claim = outlook.claims[Claim::hot];
  if (!file.heat.is_reread())
    return {"not-hot", "it is not hot enough." + lacks(file.heat.rereads, tunables::kLeastRereads, "repeated reads")};
  const double needed = real(file.is_shared ? chunk.used : file.part_size) / real(tunables::kBytesPerSeek);
  const double seeks = file.is_shared ? std::max<double>(chunk.worth.seeks, file.heat.seeks) : file.heat.seeks;
  const std::string lead =
      file.is_shared ? "it is shared with snapshots or compressed, so it moves only with its chunk, " : "";
  if (seeks < needed)
    return {file.is_shared ? "shared" : "not-hot",
            lead + (file.is_shared ? "which" : "it") + " is not hot enough." + lacks(seeks, needed, "seeks")};
  const bool is_denied = file.is_shared ? chunk.target != Tier::ssd && claim.why_unserved != ClaimLimit::none
                                        : claim.limit != ClaimLimit::none;
  if (!is_denied) return why_waiting("it is hot", outlook);
  return why_limited(file.is_shared ? lead + "and " : "it is hot, but hotter data comes first, and ",
                     file.is_shared ? claim.why_unserved : claim.limit, 0, outlook);
}

}  // namespace

Why why_there(PlacementRule rule, const Chunk& chunk, const FileFacts& file, const Outlook& outlook) {
  const Claims& claims = outlook.claims;
  if (rule == PlacementRule::fast_waiting) return why_chosen_waits(chunk, file, outlook);
  if (rule == PlacementRule::small_waiting || rule == PlacementRule::leaving)
    return why_waiting(explain(rule), outlook);
  if (rule == PlacementRule::small_left && claims.small_limit != ClaimLimit::none)
    return why_limited("it is small data, but ", claims.small_limit, claims.small_left, outlook);
  if (rule == PlacementRule::bulk && claims[Claim::hot].configured && outlook.has_daemon)
    return why_not_hot(chunk, file, outlook);
  return {name(rule), explain(rule)};
}

}  // namespace tierd
