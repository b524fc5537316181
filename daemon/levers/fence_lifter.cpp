#include "levers/fence_lifter.hpp"

#include <fmt/format.h>

#include "policies/levers/fence_timing.hpp"

namespace tierd {
namespace {

// Long enough for a killed balance to let go, short enough not to hold up a shutdown.
constexpr Seconds kGraceWhenStopping = 10;
constexpr size_t kRetriesAtOnce = 20;

class Lifter {
 public:
  Lifter(BiasedPool& pool, Clock& clock, const UndoRecord& record, Reporter& reporter, Seconds patience)
      : pool_(pool), clock_(clock), record_(record), reporter_(reporter), give_up_at_(clock_.uptime() + patience) {}

  std::vector<Event> run() {
    if (record_.balanced_chunk && pool_.chunk_being_balanced() == record_.balanced_chunk) {
      pool_.cancel_balance();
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
    pool_.mark_lifted();
    if (trapped_) reporter_.fence_news(fence_lifted_event());
    for (Event& change : changes_) change.effect = change.severity == Severity::info ? Effect::change : change.effect;
    return changes_;
  }

 private:
  // False while another exclusive operation runs.
  bool try_to_lift(const FenceRecord& record) try {
    const Fence& fence = record.fence;
    const auto device = pool_.device(fence.devid);
    if (!device || device->uuid != record.device_uuid || device->size == fence.from) return true;
    // The usual case comes first and asks nothing more, since a queued command may take any gap between two resizes.
    if (device->size == fence.to && pool_.resize(fence.devid, fence.from)) {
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
    if (!pool_.exclusive_operation().empty()) throw Busy();
    const auto disk = pool_.disk(fence.devid);
    if (!disk) return;
    if (disk->size == 0) throw Busy();
    if (disk->missing && disk->size == fence.to) {
      throw UndoBlocked(
          fmt::format("devid {} is shrunk and missing; once it is back or replaced, run `tierd restore`", fence.devid));
    }
    if (const auto size =
            disk->missing ? std::nullopt : size_after_fence(fence.from, fence.to, disk->size, disk->capacity)) {
      if (!pool_.resize(fence.devid, *size))
        throw Error(fmt::format("cannot resize devid {} to {} bytes", fence.devid, *size));
      if (*size == fence.from) return note_lifted(fence, *size);
      const std::string cause = disk->size == fence.to
                                    ? "is now on a smaller disk, and has all of that"
                                    : "was resized while tierd had it shrunk, and that change is carried over";
      changes_.push_back(
          {"undo",
           "size-adjusted",
           fmt::format("devid {} {}: its size is {} bytes, and was {}", fence.devid, cause, *size, fence.from),
           Severity::warning,
           fence.devid,
           {{"size", real(*size)}, {"fenced", real(fence.to)}},
           Effect::change});
      return;
    }
    changes_.push_back(
        {"undo", "resized-by-another",
         fmt::format("devid {} was resized by someone else after tierd shrank it, and is left at {} bytes; it had {}",
                     fence.devid, disk->size, fence.from),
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
    std::string operation = pool_.exclusive_operation();
    // As a rule it has just ended, and the turn must be taken before a queued command takes it.
    unexplained_ = operation.empty() ? unexplained_ + 1 : 0;
    if (operation.empty() && unexplained_ <= kRetriesAtOnce) return;
    if (operation.empty()) operation = "hidden operation";
    const FenceMarker marker{.record = record_, .trapped_by = operation};
    if (std::exchange(told_of_, operation) != operation) pool_.mark(marker);
    if (!std::exchange(trapped_, true)) reporter_.fence_news(fence_alarm_event(marker.alarm(0).value_or("")));
    if (!watch_) watch_.emplace(tunables::kMinFree, 2 * pool_.metadata_chunk_size(), 0);
    if (const auto alarm = watch_->alarm(pool_.sample_space()); alarm && cancel(operation, *alarm)) return;
    if (reporter_.stopping()) give_up_at_ = std::min(give_up_at_, clock_.uptime() + kGraceWhenStopping);
    if (clock_.uptime() > give_up_at_)
      throw UndoBlocked("devices stay shrunk until another operation (" + operation +
                        ") ends; then run `tierd restore`");
    clock_.sleep_for(tunables::kWatchInterval);
  }

  // Never a replace, which may be all that stands between the pool and the loss of a second disk.
  bool cancel(const std::string& operation, const std::string& alarm) try {
    if (operation.starts_with("balance")) {
      pool_.cancel_balance();
    } else if (operation == "device remove" && pool_.removal_has_chunks_left()) {
      // Only the move of a chunk takes the request back. One that is left over fails every balance until a new mount.
      pool_.cancel_device_removal();
    } else {
      return false;
    }
    // The kernel may answer before the operation has let go, and its owner must be told all the same.
    if (std::exchange(cancelled_, operation) != operation) {
      changes_.push_back({"undo", "other-cancelled",
                          "cancelled someone else's " + operation + " to give the devices their sizes back, since " +
                              alarm + ". Start it again",
                          Severity::warning});
    }
    return pool_.exclusive_operation() != operation;
  } catch (const Error&) {
    return false;  // before 5.14 no removal can be cancelled, and all that is left is to wait
  }

  BiasedPool& pool_;
  Clock& clock_;
  const UndoRecord& record_;
  Reporter& reporter_;
  Seconds give_up_at_;
  std::optional<SpaceWatch> watch_;
  size_t unexplained_ = 0;  // refusals in a row with no operation to be seen
  bool trapped_ = false;
  std::string told_of_;
  std::string cancelled_;
  std::vector<Event> changes_;
};

}  // namespace

std::vector<Event> lift_fences(BiasedPool& pool, Clock& clock, const UndoRecord& record, Reporter& reporter,
                               Seconds patience) {
  return Lifter(pool, clock, record, reporter, patience).run();
}

}  // namespace tierd
