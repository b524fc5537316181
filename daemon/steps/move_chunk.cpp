// Has the kernel make the chunk that a move needs while the bias is up, and balances mostly without it.
#include "btrfs/balance_process.hpp"
#include "btrfs/block_group.hpp"
#include "btrfs/extents.hpp"
#include "btrfs/trees.hpp"
#include "files/mirror_check.hpp"
#include "steps/executor.hpp"

namespace tierd {
namespace {

constexpr const char* kMadeUnfenced = "the kernel made a new chunk while no fence stood";

class Move {
 public:
  Move(const MoveChunk& step, GuardedStep& guard, const Btrfs& btrfs)
      : step_(step), guard_(guard), btrfs_(btrfs), sysfs_(btrfs.uuid()), chunk_(step.chunk) {}

  StepOutcome run() {
    look_up_usage(btrfs_, {&chunk_});
    guard_.own_claim = chunk_.kind == Kind::data ? chunk_.used : 0;
    if (!step_.small_extents_to.empty() && step_.timing == FenceTiming::while_room_is_made) return move_small_data();
    FenceTiming timing = guard_.has_bias() ? step_.timing : FenceTiming::never;
    if (timing == FenceTiming::if_room_is_short) timing = timing_for_room(chunk_, room_in_other_chunks());
    if (timing == FenceTiming::while_room_is_made) {
      chunk_.kind == Kind::data ? make_data_chunks() : make_metadata_chunk();
    } else if (timing == FenceTiming::never) {
      make_chunk_for_balance();
    } else {
      guard_.raise();
      make_chunk_for_balance();
      const Bytes before = sysfs_.allocated(chunk_.kind);
      const auto chunk_made = [&] {
        return timing == FenceTiming::until_chunk_made && sysfs_.allocated(chunk_.kind) > before;
      };
      if (const auto outcome = balance_until(chunk_made, tunables::kNewChunkInterval)) return *outcome;
      guard_.lift();
    }
    return has_chunk(btrfs_, chunk_.start) ? balance_unfenced() : StepOutcome{};
  }

 private:
  SpaceHold& hold(Bytes cap) { return guard_.hold(btrfs_, nameless_file(btrfs_), cap); }
  Bytes room_in_other_chunks() const {
    return minus_or_zero(sysfs_.writable_room(chunk_.kind), chunk_.length - chunk_.used);
  }

  StepOutcome move_small_data() {
    const auto chunks = read_chunk_map(btrfs_, 0, chunk_.start).chunks;
    if (chunk_holding(chunks, chunk_.start) == nullptr) return {};
    sample_chunk(btrfs_, chunk_ = chunks.front());
    SpaceHold& plugs = hold(step_.plugging.limit + chunk_.length + 2 * chunk_.small + MiB);
    RoomTally tally(chunk_.start, step_.small_extents_to);
    const auto take_until = [&](Bytes most, bool may_land_anywhere) {
      while (tally.room < chunk_.small && tally.plugged <= step_.plugging.limit) {
        if (plugs.held() >= most ||
            !plugs.take(tunables::kSmallExtent, [&](const HeldPiece& piece) { tally.add(piece); }))
          return false;
        if (tally.made_wrong_chunk && !may_land_anywhere)
          interrupt(StepEnd::missed, guard_.is_raised() ? "a new chunk landed against the prediction" : kMadeUnfenced);
      }
      return true;
    };
    if (!take_until(step_.plugging.unfenced, false)) guard_.raise();
    // A striped chunk takes the HDDs' holes along until they are closed.
    take_until(~Bytes{0}, geometry(chunk_.profile).striped && guard_.has_bias());
    if (tally.room < chunk_.small && tally.made_wrong_chunk)
      interrupt(StepEnd::missed, "the HDDs have more holes than predicted");
    guard_.lift();
    for (const FileRange& range : tally.to_free) plugs.free(range);
    // Past the limit, the other chunks on the HDDs have room for it all, and take it.
    tally.room < chunk_.small ? guard_.drop_holds() : btrfs_.commit();
    guard_.yield_to_queued_command();
    return balance_until([] { return false; }, tunables::kWatchInterval).value_or(StepOutcome{});
  }

  void make_data_chunks() {
    guard_.raise();
    SpaceHold& room = hold(chunk_.used);
    while (room.held() < chunk_.used)
      room.take(std::min(longest_extent(SizeClass::large), chunk_.used - room.held()), [](const HeldPiece&) {});
    guard_.lift();
    guard_.drop_holds();
  }

  // Only a want of room has a worker make the chunk. One that find_free_extent() makes has its item before any extent.
  void make_chunk_for_balance() {
    const Bytes spare = minus_or_zero(btrfs_.free_space(), guard_.order.min_free);
    if (!step_.may_allocate || !makes_chunk_beforehand(chunk_, room_in_other_chunks(), spare)) return;
    // A new chunk takes the class of its first extent, and the kernel would sooner make another than mix classes.
    const SizeClass size_class = size_class_of(tally_extents(btrfs_, chunk_, 2).first_length);
    const Bytes length = std::min(longest_extent(size_class), round_up(chunk_.used, kStripeUnit));
    Bytes found = 0;
    hold(chunk_.length + chunk_.used + length).take_until(length, [&](const HeldPiece& piece) {
      if (piece.chunk.start != chunk_.start) found += length;
      return piece.is_in_new_chunk || found >= chunk_.used;
    });
    guard_.drop_holds();
  }

  // Most of the filling needs no fence.
  void make_metadata_chunk() {
    const Bytes before = sysfs_.allocated(Kind::metadata);
    std::optional<SpaceHold> filler;
    filler.emplace(btrfs_, nameless_file(btrfs_),
                   guard_.limits(2 * sysfs_.writable_room(Kind::metadata) + chunk_.length / 4));
    const auto fill_until = [&](const std::function<bool()>& enough) {
      while (sysfs_.allocated(Kind::metadata) <= before) {
        if (enough()) return false;
        if (!filler->take_metadata()) interrupt(StepEnd::missed, "the kernel made no new chunk");
      }
      return true;
    };
    RoomWatch room;
    if (fill_until([&] { return room.runs_out(uptime(), sysfs_.writable_room(Kind::metadata)); }))
      interrupt(StepEnd::missed, kMadeUnfenced);
    btrfs_.commit();
    if (fill_until([] { return true; })) interrupt(StepEnd::missed, kMadeUnfenced);
    guard_.raise();
    fill_until([] { return false; });
    // Before the resizes commit, so that what was added under the fence is never written.
    filler.reset();
    guard_.lift();
    btrfs_.commit();
  }

  StepOutcome balance_unfenced() {
    guard_.yield_to_queued_command();
    const Bytes before = sysfs_.allocated(chunk_.kind);
    const Bytes before_on_fenced = allocated_on_fenced_devices();
    // Data would fill the wrong chunk. Metadata has mostly moved by then, and is left to finish.
    const auto data_strays = [&] {
      return chunk_.kind == Kind::data && sysfs_.allocated(Kind::data) > before &&
             allocated_on_fenced_devices() > before_on_fenced;
    };
    const auto outcome = balance_until(data_strays, tunables::kWatchInterval);
    const bool overflowed = chunk_.kind == Kind::metadata && !guard_.order.bias.fences.empty() && outcome &&
                            outcome->error == 0 && !has_chunk(btrfs_, chunk_.start) &&
                            sysfs_.allocated(Kind::metadata) + chunk_.length > before;
    return outcome && !overflowed ? *outcome : StepOutcome{StepEnd::missed, kMadeUnfenced};
  }

  Bytes allocated_on_fenced_devices() {
    Bytes total = 0;
    for (const FenceRecord& entry : guard_.order.bias.fences)
      total += btrfs_.device(entry.fence.devid).value_or(DeviceInfo{}).allocated;
    return total;
  }

  // Empty, with the balance killed, if `enough` says so before it ends.
  std::optional<StepOutcome> balance_until(const std::function<bool()>& enough, Seconds interval) {
    BalanceProcess balance(btrfs_, chunk_.start, chunk_.kind);
    for (;;) {
      if (const auto error = balance.result(interval)) {
        if (*error == EINPROGRESS) throw Busy();
        if (*error == EINTR) interrupt(StepEnd::outdated, "its balance process was killed or stopped");
        if (*error != ECANCELED) return StepOutcome{.error = *error};
        return StepOutcome{StepEnd::cancelled,
                           "someone cancelled or paused the balance of " + name(chunk_.kind) + " chunk " +
                               std::to_string(chunk_.start),
                           *error};
      }
      if (enough()) return std::nullopt;
      guard_.check();
    }
  }

  const MoveChunk& step_;
  GuardedStep& guard_;
  const Btrfs& btrfs_;
  const Sysfs sysfs_;
  Chunk chunk_;
};

}  // namespace

StepOutcome execute(const MoveChunk& step, const Execution& execution) {
  if (has_differing_mirrors(execution.survey, step.chunk, execution.stopping)) return {.error = kMirrorsDiffer};
  GuardOrder order = order_for(step, step, execution.survey);
  order.bias.balanced_chunk = step.chunk.start;
  return execution.under_guard(order);
}

StepOutcome carry_out(const MoveChunk& step, GuardedStep& guard, const Btrfs& btrfs) {
  return Move(step, guard, btrfs).run();
}

}  // namespace tierd
