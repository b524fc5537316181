// Has the kernel make the chunk that a move needs while the bias is up, and balances mostly without it.
#include "btrfs/balance_process.hpp"
#include "btrfs/block_group.hpp"
#include "btrfs/extents.hpp"
#include "btrfs/trees.hpp"
#include "files/mirror_check.hpp"
#include "levers/gaps.hpp"
#include "steps/executor.hpp"
#include "steps/steering.hpp"

namespace tierd {
namespace {

class Move {
 public:
  Move(const MoveChunk& step, GuardedStep& guard, const Btrfs& btrfs)
      : step_(step), guard_(guard), btrfs_(btrfs), sysfs_(btrfs.uuid()), chunk_(step.chunk) {}

  StepOutcome run() {
    look_up_usage(btrfs_, {&chunk_});
    guard_.own_claim = chunk_.kind == Kind::data ? chunk_.used : 0;
    if (!step_.steered_to.empty()) {
      if (!has_chunk(btrfs_, chunk_.start)) return {};
      steer_extents(step_, guard_, btrfs_);
      guard_.yield_to_queued_command();
      return balance_until([] { return false; }, tunables::kWatchInterval).value_or(StepOutcome{});
    }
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

// A balance would write tierd's own pieces out in full. And data that leaves the SSDs is to fill the gaps.
void clear_the_way(const MoveChunk& step, const Btrfs& btrfs, const std::vector<Chunk>& chunks) {
  const RoomFiles room(btrfs);
  if (step.chunk.target == Tier::hdd) room.remove(RoomFiles::Part::gaps);
  for (const auto part : {RoomFiles::Part::anchors, RoomFiles::Part::gaps})
    room.free(part, chunks, [&](const Chunk& chunk) { return chunk.start == step.chunk.start; });
}

}  // namespace

StepOutcome execute(const MoveChunk& step, const Execution& execution) {
  if (has_differing_mirrors(execution.survey, step.chunk, execution.stopping)) return {.error = kMirrorsDiffer};
  GuardOrder order = order_for(step, step, execution.survey);
  order.bias.balanced_chunk = step.chunk.start;
  if (step.chunk.kind != Kind::data) return execution.under_guard(order);

  FileContext& files = execution.files;
  {
    const Btrfs btrfs(execution.survey.pool.filesystem);
    clear_the_way(step, btrfs, execution.survey.layout->chunks);
    if (!step.steered_to.empty() && !files.held_gaps) files.held_gaps = nameless_file_for_gaps(btrfs);
  }
  StepOutcome outcome = execution.under_guard(order, step.steered_to.empty() ? -1 : files.held_gaps.get());
  if (outcome.end == StepEnd::finished && outcome.error == 0 && step.motive != Motive::hdd_gaps)
    files.note_move(step, execution.survey.claims);
  return outcome;
}

StepOutcome carry_out(const MoveChunk& step, GuardedStep& guard, const Btrfs& btrfs) {
  return Move(step, guard, btrfs).run();
}

}  // namespace tierd
