// The kernel makes a data chunk only when none of that size class has room, so a hold first takes all such room. The
// pieces in the new chunks become their plugs, and the rest vanish with the hold.
#include "btrfs/sysfs.hpp"
#include "levers/plugs.hpp"
#include "steps/executor.hpp"
#include "steps/steering.hpp"

namespace tierd {

StepOutcome execute(const OpenChunks& step, const Execution& execution) {
  return execution.under_guard(order_for(step, step, execution.survey));
}

StepOutcome carry_out(const OpenChunks& step, GuardedStep& guard, const Btrfs& btrfs) {
  if (step.claim == Claim::writes) {
    open_write_room(step, guard, btrfs);
    return {};
  }
  Plugs plugs(btrfs, Plugs::Access::make);
  const Bytes length = longest_extent(step.size_class);
  SpaceHold& anchors = guard.hold(btrfs, nameless_file_in(plugs.home(), false), step.most_plugged + step.bytes);
  SpaceHold& stock = guard.hold(btrfs, plugs.new_stock_file(), step.most_plugged + 2 * step.bytes);
  OpeningTally tally(step.tier_devices);
  const auto take_while = [&](const std::function<bool()>& goes_on) {
    while (goes_on() && tally.held_elsewhere() <= step.most_plugged &&
           (tally.next_is_anchor() ? anchors : stock).take(length, [&](const HeldPiece& piece) { tally.add(piece); }))
      continue;
  };
  // A striped chunk takes the HDDs' holes along until they are closed.
  const bool closes_holes = geometry(Sysfs(btrfs.uuid()).profile(Kind::data)).striped && guard.has_bias();
  guard.raise();
  take_while([&] { return tally.opened().size() < step.count && (closes_holes || !tally.made_wrong_chunk()); });
  guard.lift();
  if (tally.opened().empty()) {
    interrupt(StepEnd::missed, tally.made_wrong_chunk()
                                   ? "a new chunk landed against the prediction"
                                   : "the gaps in the HDDs' chunks are most of the pool's free space");
  }
  tally.open_no_more();
  take_while([&] { return !tally.last_is_full(length); });
  for (const OpeningTally::Opened& opened : tally.opened()) {
    for (const FileRange& run : opened.anchors) plugs.adopt(step.claim, step.size_class, false, anchors.fd(), run);
    for (const FileRange& run : opened.stock) plugs.adopt(step.claim, step.size_class, true, stock.fd(), run);
  }
  return {};
}

}  // namespace tierd
