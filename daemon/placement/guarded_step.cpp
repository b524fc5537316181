#include "placement/guarded_step.hpp"

#include <limits>

#include "base/child.hpp"
#include "base/clock.hpp"
#include "kernel/balance_process.hpp"
#include "kernel/chunk_opener.hpp"
#include "kernel/extents.hpp"
#include "kernel/filler.hpp"
#include "kernel/other_jobs.hpp"
#include "kernel/reserve.hpp"
#include "kernel/small_filler.hpp"
#include "kernel/trees.hpp"
#include "placement/fences.hpp"
#include "pool/fence_marker.hpp"
#include "pool/member_watch.hpp"

namespace tierd {
namespace {

constexpr const char* kMadeUnfenced = "the kernel made a new chunk while no fence stood";
constexpr Seconds kStandingFenceInterval = 0.5;

// Thrown to end the step early. On the way out the balance is killed, and then the fences are lifted.
struct Interruption {
  StepOutcome outcome;
};

[[noreturn]] void interrupt(StepEnd end, const std::string& detail = "") { throw Interruption{{end, detail}}; }

class GuardedStep {
 public:
  GuardedStep(const GuardOrder& order, GuardLink& link)
      : order_(order),
        link_(link),
        filesystem_(mounted_filesystem(order.record.filesystem_uuid)),
        sysfs_(filesystem_.uuid),
        btrfs_(filesystem_),
        members_(filesystem_.uuid, read_members(filesystem_.uuid, &*btrfs_)) {}

  StepOutcome run() {
    StepOutcome outcome;
    try {
      outcome = work();
    } catch (const Interruption& interruption) {
      outcome = interruption.outcome;
    } catch (const UndoBlocked&) {
      throw;
    } catch (const Busy& busy) {
      outcome = {StepEnd::outdated, busy.what()};
    } catch (const std::exception& error) {
      outcome = {StepEnd::failed, error.what()};
    }
    lift();
    drop_plugs();
    outcome.fenced_for = fenced_for_;
    return outcome;
  }

 private:
  const Btrfs& btrfs() {
    if (!btrfs_) btrfs_.emplace(mounted_filesystem(filesystem_.uuid));
    return *btrfs_;
  }

  StepOutcome work() {
    hints_lowered_ = order_.task == GuardTask::lift_fences;
    if (order_.task != GuardTask::lift_fences) raised_.fences.clear();
    if (order_.task == GuardTask::hold_fences) hold();
    if (order_.task == GuardTask::hold_fences || order_.task == GuardTask::lift_fences) return {};
    // A commit writes to every member, so one that fails is found before any fence is up. It also leaves little for
    // the commits that each resize makes.
    btrfs().commit();
    if (order_.task == GuardTask::move) return move();
    if (order_.task == GuardTask::open_chunks) return open_chunks();
    raise();
    grow_reserve(
        btrfs(), kPassedDescriptor, order_.reserve_bytes, order_.smallest_reserved_chunk,
        [&](Bytes held) { check(held); }, [&] { check_stop(); });
    return {};
  }

  StepOutcome move() {
    chunk_ = {.start = order_.record.balanced_chunk.value_or(0), .length = order_.chunk_length, .kind = order_.kind};
    look_up_usage(btrfs(), {&chunk_});
    own_claim_ = chunk_.kind == Kind::data ? chunk_.used : 0;
    if (!order_.wanted_devices.empty() && order_.timing == FenceTiming::while_room_is_made) return move_small_data();
    FenceTiming timing = has_levers() ? order_.timing : FenceTiming::never;
    if (timing == FenceTiming::if_room_is_short)
      timing = timing_for_room(chunk_, minus_or_zero(sysfs_.writable_room(chunk_.kind), chunk_.length - chunk_.used));
    if (timing == FenceTiming::while_room_is_made) {
      chunk_.kind == Kind::data ? make_data_chunks() : make_metadata_chunk();
    } else if (timing == FenceTiming::never) {
      make_chunk_for_balance();
    } else {
      raise();
      make_chunk_for_balance();
      const Bytes before = sysfs_.allocated(chunk_.kind);
      const auto chunk_made = [&] {
        return timing == FenceTiming::until_chunk_made && sysfs_.allocated(chunk_.kind) > before;
      };
      if (const auto outcome = balance_until(chunk_made, tunables::kNewChunkInterval)) return *outcome;
      lift();
    }
    return has_chunk(btrfs(), chunk_.start) ? balance_unfenced() : StepOutcome{};
  }

  bool has_levers() const { return !order_.record.fences.empty() || !order_.hints.empty(); }

  StepOutcome move_small_data() {
    const auto chunks = read_chunk_map(btrfs()).chunks;
    const Chunk* chunk = chunk_holding(chunks, chunk_.start);
    if (chunk == nullptr) return {};
    sample_chunk(btrfs(), chunk_ = *chunk);
    SmallFiller& filler = small_filler_.emplace(btrfs(), chunk_, order_.wanted_devices);
    // A striped chunk takes the HDDs' holes along until they are closed.
    const bool closes_holes = geometry(chunk_.profile).striped && has_levers();
    const auto goes_on = [&] { return filler.room() < chunk_.small && filler.plugged() <= order_.plugging.limit; };
    while (goes_on() && filler.held() < order_.plugging.unfenced) add_small_piece(filler, false);
    if (goes_on()) raise();
    while (goes_on()) add_small_piece(filler, closes_holes);
    if (filler.room() < chunk_.small && filler.made_wrong_chunk())
      interrupt(StepEnd::missed, "the HDDs have more holes than predicted");
    lift();
    filler.keep_only_plugs();
    // Past the limit, the other chunks on the HDDs have room for it all, and take it.
    if (filler.room() < chunk_.small) small_filler_.reset();
    btrfs().commit();  // freed extents are usable only after a commit
    yield_to_queued_command();
    return balance_until([] { return false; }, tunables::kWatchInterval).value_or(StepOutcome{});
  }

  void add_small_piece(SmallFiller& filler, bool may_land_anywhere) {
    filler.add_a_piece();
    if (filler.made_wrong_chunk() && !may_land_anywhere)
      interrupt(StepEnd::missed,
                fenced_at_ || hints_lowered_ ? "a new chunk landed against the prediction" : kMadeUnfenced);
    if (uptime() >= next_check_) check();
  }

  StepOutcome open_chunks() {
    ChunkOpener& opener = opener_.emplace(btrfs(), order_.claim, order_.size_class, order_.wanted_devices);
    const auto add_a_piece = [&] {
      opener.add_a_piece();
      if (uptime() >= next_check_) check();
    };
    // A striped chunk takes the HDDs' holes along until they are closed.
    const bool closes_holes = geometry(sysfs_.profile(Kind::data)).striped && has_levers();
    const auto goes_astray = [&] {
      return (opener.made_wrong_chunk() && !closes_holes) || opener.held_elsewhere() > order_.plugging.limit;
    };
    raise();
    while (opener.opened() < order_.chunks_to_open && !goes_astray()) add_a_piece();
    lift();
    if (opener.opened() == 0) {
      interrupt(StepEnd::missed, opener.made_wrong_chunk()
                                     ? "a new chunk landed against the prediction"
                                     : "the gaps in the HDDs' chunks are most of the pool's free space");
    }
    opener.open_no_more();
    while (!opener.last_is_full() && opener.held_elsewhere() <= order_.plugging.limit) add_a_piece();
    opener.keep_plugs();
    return {};
  }

  void make_data_chunks() {
    raise();
    Fd filler = make_room_for_data(btrfs(), chunk_.used, [&](Bytes) { check_stop(); });
    lift();
    filler.close();
    btrfs().commit();
  }

  // Only a want of room has a worker make the chunk. One that find_free_extent() makes has its item before any extent.
  void make_chunk_for_balance() {
    const Bytes room = minus_or_zero(sysfs_.writable_room(chunk_.kind), chunk_.length - chunk_.used);
    if (!order_.may_allocate ||
        !makes_chunk_beforehand(chunk_, room, minus_or_zero(btrfs().free_space(), order_.min_free)))
      return;
    make_room_beside(btrfs(), chunk_, [&](Bytes held) {
      if (uptime() >= next_check_) check(held);
    }).close();
    btrfs().commit();
  }

  // Most of the filling needs no fence.
  void make_metadata_chunk() {
    const Bytes before = sysfs_.allocated(Kind::metadata);
    const Bytes most = 2 * sysfs_.writable_room(Kind::metadata) + chunk_.length / 4;
    std::optional<MetadataFiller> filler(btrfs());
    const auto fill_until = [&](const std::function<bool()>& enough) {
      while (sysfs_.allocated(Kind::metadata) <= before) {
        if (enough()) return false;
        if (filler->add_a_little() > most) interrupt(StepEnd::missed, "the kernel made no new chunk");
        if (uptime() >= next_check_) check();
      }
      return true;
    };
    RoomWatch room;
    const auto nearly_full = [&] { return room.runs_out(uptime(), sysfs_.writable_room(Kind::metadata)); };
    if (fill_until(nearly_full)) interrupt(StepEnd::missed, kMadeUnfenced);
    btrfs().commit();
    if (fill_until([] { return true; })) interrupt(StepEnd::missed, kMadeUnfenced);
    raise();
    fill_until([] { return false; });
    // Before the resizes commit, so that what was added under the fence is never written.
    filler.reset();
    lift();
    btrfs().commit();
  }

  StepOutcome balance_unfenced() {
    yield_to_queued_command();
    const Bytes before = sysfs_.allocated(chunk_.kind);
    const Bytes before_on_fenced = allocated_on_fenced_devices();
    // Data would fill the wrong chunk. Metadata has mostly moved by then, and is left to finish.
    const auto data_strays = [&] {
      return chunk_.kind == Kind::data && sysfs_.allocated(Kind::data) > before &&
             allocated_on_fenced_devices() > before_on_fenced;
    };
    const auto outcome = balance_until(data_strays, tunables::kWatchInterval);
    const bool overflowed = chunk_.kind == Kind::metadata && !order_.record.fences.empty() && outcome &&
                            outcome->error == 0 && !has_chunk(btrfs(), chunk_.start) &&
                            sysfs_.allocated(Kind::metadata) + chunk_.length > before;
    return outcome && !overflowed ? *outcome : StepOutcome{StepEnd::missed, kMadeUnfenced};
  }

  Bytes allocated_on_fenced_devices() {
    Bytes total = 0;
    for (const FenceRecord& entry : order_.record.fences)
      total += btrfs().device(entry.fence.devid).value_or(DeviceInfo{}).allocated;
    return total;
  }

  // Empty, with the balance killed, if `enough` says so before it ends.
  std::optional<StepOutcome> balance_until(const std::function<bool()>& enough, Seconds interval) {
    BalanceProcess balance(btrfs(), chunk_.start, chunk_.kind);
    for (;;) {
      if (const auto error = balance.result(interval)) {
        if (*error == EINPROGRESS) throw Busy();
        if (*error == EINTR) interrupt(StepEnd::outdated, "its balance process was killed or stopped");
        return StepOutcome{.end = *error == ECANCELED ? StepEnd::cancelled : StepEnd::finished, .error = *error};
      }
      if (enough()) return std::nullopt;
      if (uptime() >= next_check_) check();
    }
  }

  // It holds the filesystem open only for a moment after a change, so that it can be unmounted.
  void hold() {
    raise();
    link_.fences_are_up();
    for (std::pair<Bytes, Bytes> last; btrfs_.reset(), !link_.wait_for_stop(kStandingFenceInterval);) {
      if (sysfs_.instance() != filesystem_.instance) interrupt(StepEnd::failed, "the filesystem was unmounted");
      const std::pair now(sysfs_.space(Kind::data).claimed, sysfs_.allocated(Kind::metadata));
      if (std::exchange(last, now) != now) check_space(0);
    }
  }

  void yield_to_queued_command() {
    if (!has_queued_command(filesystem_.uuid)) return;
    const Seconds give_up_at = uptime() + tunables::kWaitForQueuedCommand;
    while (has_queued_command(filesystem_.uuid) && sysfs_.exclusive_operation().empty() && uptime() < give_up_at) {
      if (link_.wait_for_stop(tunables::kWatchInterval)) interrupt(StepEnd::stopped);
    }
    interrupt(StepEnd::outdated, "another btrfs command was waiting for its turn");
  }

  // The resizes follow one another at once, since a queued command may take any gap between them.
  void raise() {
    if (!has_levers()) return;
    check();
    yield_to_queued_command();
    hints_lowered_ = true;
    lower_hints(btrfs(), order_.hints);
    if (order_.record.fences.empty()) return;
    fenced_at_ = uptime();
    const Seconds due = *fenced_at_ + order_.fence_limit + tunables::kFenceGrace;
    write_fence_marker({order_.record, order_.task == GuardTask::hold_fences ? std::nullopt : std::optional(due)});
    for (const FenceRecord& entry : order_.record.fences) {
      raised_.fences.push_back(entry);
      if (!raise_fence(btrfs(), entry))
        interrupt(StepEnd::outdated,
                  devids_text({entry.fence.devid}) + " kept changing while a fence was being planned");
    }
    check();
  }

  void lift() {
    for (const Event& change : lift_fences(btrfs(), raised_, link_, std::numeric_limits<Seconds>::infinity())) {
      if (change.severity == Severity::warning) link_.report(change);
    }
    raised_.fences.clear();
    if (const auto since = std::exchange(fenced_at_, std::nullopt)) fenced_for_ += uptime() - *since;
    if (std::exchange(hints_lowered_, false)) restore_hints(btrfs(), order_.hints);
  }

  // Until a commit, a survey would take them for small data.
  void drop_plugs() {
    if (!small_filler_ && !opener_) return;
    small_filler_.reset();
    opener_.reset();
    if (!members_.sample().any()) btrfs().commit();
  }

  void check_stop() {
    if (link_.wait_for_stop(0)) interrupt(StepEnd::stopped);
  }

  void check(Bytes held_by_reserve = 0) {
    next_check_ = uptime() + tunables::kWatchInterval;
    check_stop();
    if (const Degradation found = members_.sample(); found.any()) interrupt(StepEnd::degraded, found.text());
    const Bytes held = small_filler_ ? small_filler_->held() : opener_ ? opener_->held() : held_by_reserve;
    if (fenced_at_ || held > 0 || order_.reserve_held || order_.task == GuardTask::build_reserve) check_space(held);
    if (order_.task == GuardTask::hold_fences) return;
    if (link_.parent_is_suspended()) interrupt(StepEnd::outdated, "tierd was stopped by a signal");
    if (fenced_at_ && uptime() - *fenced_at_ > order_.fence_limit)
      interrupt(StepEnd::missed,
                "the fence had stood for " + duration_text(order_.fence_limit) + ", which is its limit");
  }

  void check_space(Bytes held_by_reserve) {
    if (!space_) space_.emplace(order_.min_free, order_.min_metadata_room, own_claim_);
    if (const auto alarm = space_->alarm(sample_space(btrfs(), held_by_reserve))) interrupt(StepEnd::low_space, *alarm);
  }

  const GuardOrder& order_;
  GuardLink& link_;
  const Filesystem filesystem_;
  const Sysfs sysfs_;
  std::optional<Btrfs> btrfs_;
  MemberWatch members_;
  UndoRecord raised_ = order_.record;  // with only the fences that may be up
  bool hints_lowered_ = false;
  std::optional<SmallFiller> small_filler_;
  std::optional<ChunkOpener> opener_;
  std::optional<SpaceWatch> space_;
  Chunk chunk_;
  Bytes own_claim_ = 0;
  Seconds next_check_ = 0;
  std::optional<Seconds> fenced_at_;
  Seconds fenced_for_ = 0;
};

}  // namespace

StepOutcome carry_out(const GuardOrder& order, GuardLink& link) try {
  return GuardedStep(order, link).run();
} catch (const UndoBlocked& error) {
  return {StepEnd::undo_blocked, error.what()};
} catch (const std::exception& error) {
  return {StepEnd::failed, error.what()};
}

}  // namespace tierd
