#include "service/fences.hpp"

#include <fmt/core.h>

#include "base/clock.hpp"
#include "kernel/members.hpp"
#include "kernel/trees.hpp"
#include "policies/fence_timing.hpp"
#include "policies/room.hpp"
#include "service/fence_marker.hpp"

namespace tierd {
namespace {

// Long enough for a killed balance to let go, short enough not to hold up a shutdown.
constexpr Seconds kGraceWhenStopping = 10;
constexpr Bytes kLargestSector = 64 * KiB;

class Lifter {
 public:
  Lifter(const Btrfs& btrfs, const UndoRecord& record, Supervisor& supervisor, Seconds patience)
      : btrfs_(btrfs),
        sysfs_(btrfs.uuid()),
        record_(record),
        supervisor_(supervisor),
        give_up_at_(uptime() + patience) {}

  std::vector<Event> run() {
    if (record_.balanced_chunk && btrfs_.chunk_being_balanced() == record_.balanced_chunk) {
      btrfs_.cancel_balance();
      changes_.push_back({"undo", "balance-cancelled",
                          fmt::format("cancelled tierd's own balance of chunk {}", *record_.balanced_chunk)});
    }
    // One device's trouble must not keep the others shrunk.
    std::exception_ptr trouble;
    for (const FenceRecord& fence : record_.fences) {
      try {
        while (!try_to_lift(fence)) wait_in_trap();
      } catch (const Error&) {
        trouble = std::current_exception();
      }
    }
    if (trouble) std::rethrow_exception(trouble);
    remove_fence_marker(btrfs_.uuid());
    if (trapped_) supervisor_.fence_news(fence_lifted_event());
    return changes_;
  }

 private:
  // False while another exclusive operation runs.
  bool try_to_lift(const FenceRecord& record) try {
    const Fence& fence = record.fence;
    const auto device = btrfs_.device(fence.devid);
    if (!device || device->uuid != record.device_uuid || device->size == fence.from) return true;
    // The usual case comes first and asks nothing more, since a queued command may take any gap between two resizes.
    if (device->size == fence.to && !sysfs_.missing(fence.devid) && btrfs_.try_resize(fence.devid, fence.from)) {
      note_lifted(fence, fence.from);
    } else {
      lift_changed_device(fence);
    }
    return true;
  } catch (const Busy&) {
    return false;
  }

  void lift_changed_device(const Fence& fence) {
    // A device that is being removed has the size zero, and gets the fenced one back if that is cancelled.
    if (!sysfs_.exclusive_operation().empty()) throw Busy();
    const auto members = read_members(btrfs_.uuid(), &btrfs_);
    const auto place = find_place(fence.devid, members);
    if (!place) return;
    const MemberDevice& member = members[*place];
    if (member.size == 0) throw Busy();
    if (member.missing && member.size == fence.to) {
      throw UndoBlocked(
          fmt::format("devid {} is shrunk and missing; once it is back or replaced, run `tierd restore`", fence.devid));
    }
    const Bytes capacity = member.block ? round_down(capacity_of(member.block->name), kLargestSector) : fence.from;
    if (const auto size =
            member.missing ? std::nullopt : size_after_fence(fence.from, fence.to, member.size, capacity)) {
      btrfs_.resize(fence.devid, *size);
      if (*size == fence.from) return note_lifted(fence, *size);
      const std::string cause = member.size == fence.to
                                    ? "is now on a smaller disk, and has all of that"
                                    : "was resized while tierd had it shrunk, and that change is carried over";
      changes_.push_back(
          {"undo",
           "size-adjusted",
           fmt::format("devid {} {}: its size is {} bytes, and was {}", fence.devid, cause, *size, fence.from),
           Severity::warning,
           fence.devid,
           {{"size", real(*size)}, {"fenced", real(fence.to)}}});
      return;
    }
    changes_.push_back(
        {"undo", "resized-by-another",
         fmt::format("devid {} was resized by someone else after tierd shrank it, and is left at {} bytes; it had {}",
                     fence.devid, member.size, fence.from),
         Severity::warning, fence.devid});
  }

  void note_lifted(const Fence& fence, Bytes size) {
    changes_.push_back({"undo",
                        "fence-lifted",
                        fmt::format("devid {} is back at its size of {}", fence.devid, size_text(size)),
                        Severity::info,
                        fence.devid,
                        {{"size", real(size)}, {"fenced", real(fence.to)}}});
  }

  void wait_in_trap() {
    const std::string operation = sysfs_.exclusive_operation();
    if (operation.empty()) return;
    const FenceMarker marker{.record = record_, .trapped_by = operation};
    if (std::exchange(told_of_, operation) != operation) write_fence_marker(marker);
    if (!std::exchange(trapped_, true)) supervisor_.fence_news(fence_alarm_event(marker.alarm(0).value_or("")));
    if (!watch_) watch_.emplace(tunables::kMinFree, 2 * sysfs_.chunk_size(Kind::metadata, btrfs_.size()), 0);
    if (const auto alarm = watch_->alarm(sample_space(btrfs_)); alarm && cancel(operation, *alarm)) return;
    if (supervisor_.stopping()) give_up_at_ = std::min(give_up_at_, uptime() + kGraceWhenStopping);
    if (uptime() > give_up_at_)
      throw UndoBlocked("devices stay shrunk until another operation (" + operation +
                        ") ends; then run `tierd restore`");
    sleep_for(tunables::kWatchInterval);
  }

  // Never a replace, which may be all that stands between the pool and the loss of a second disk.
  bool cancel(const std::string& operation, const std::string& alarm) try {
    if (operation.starts_with("balance")) {
      btrfs_.cancel_balance();
    } else if (operation == "device remove") {
      btrfs_.cancel_device_removal();
    } else {
      return false;
    }
    if (sysfs_.exclusive_operation() == operation) return false;
    changes_.push_back({"undo", "other-cancelled",
                        "cancelled someone else's " + operation + " to give the devices their sizes back, since " +
                            alarm + ". Start it again",
                        Severity::warning});
    return true;
  } catch (const Error&) {
    return false;  // before 5.14 no removal can be cancelled, and all that is left is to wait
  }

  const Btrfs& btrfs_;
  const Sysfs sysfs_;
  const UndoRecord& record_;
  Supervisor& supervisor_;
  Seconds give_up_at_;
  std::optional<SpaceWatch> watch_;
  bool trapped_ = false;
  std::string told_of_;
  std::vector<Event> changes_;
};

}  // namespace

SpaceSample sample_space(const Btrfs& btrfs, Bytes own_claim) {
  const Sysfs sysfs(btrfs.uuid());
  std::vector<Bytes> unallocated;
  for (const DevId id : sysfs.devids()) {
    if (const auto info = btrfs.device(id)) unallocated.push_back(minus_or_zero(info->size, info->allocated));
  }
  const SpaceInfo data = sysfs.space(Kind::data);
  const SpaceInfo metadata = sysfs.space(Kind::metadata);
  // `df` learns of an allocation only at the next commit, and takes a device that is being removed to be boundless.
  const Bytes by_df = minus_or_zero(btrfs.free_space(), data.claimed - data.used);
  const Bytes by_devices =
      minus_or_zero(data.total, data.claimed) + true_room(geometry(sysfs.profile(Kind::data)), unallocated);
  return {.time = uptime(),
          .free = std::min(by_df, by_devices),
          .metadata_room = minus_or_zero(metadata.total, metadata.used) +
                           true_room(geometry(sysfs.profile(Kind::metadata)), unallocated),
          .data_claimed = minus_or_zero(data.claimed, own_claim)};
}

bool raise_fence(const Btrfs& btrfs, const FenceRecord& record) {
  const Fence& fence = record.fence;
  const auto device = btrfs.device(fence.devid);
  if (!device || device->uuid != record.device_uuid || device->size != fence.from ||
      has_extent_beyond(btrfs, fence.devid, fence.to))
    return false;
  btrfs.resize(fence.devid, fence.to);
  return true;
}

std::vector<Event> lift_fences(const Btrfs& btrfs, const UndoRecord& record, Supervisor& supervisor, Seconds patience) {
  return Lifter(btrfs, record, supervisor, patience).run();
}

}  // namespace tierd
