#include "service/step_runner.hpp"

#include <algorithm>
#include <limits>

#include "base/clock.hpp"
#include "kernel/sysfs.hpp"
#include "policies/room.hpp"
#include "policies/space_watch.hpp"
#include "service/mover.hpp"
#include "service/undo.hpp"

namespace tierd {
namespace {

using End = StepOutcome::End;

class StepRun {
 public:
  StepRun(const Step& step, const Survey& survey, const Paths& paths, Reserve& reserve, Supervisor& supervisor)
      : step_(step),
        layout_(*survey.layout),
        reserve_(reserve),
        supervisor_(supervisor),
        store_(paths.state_dir),
        mover_(paths, survey.uuid()),
        btrfs_(survey.pool.filesystem),
        sysfs_(survey.uuid()),
        metadata_shape_(layout_.geometry_of(Kind::metadata)),
        watch_(survey.floor(), Scene::of(layout_).metadata_room_needed() / 2,
               step.chunk.kind == Kind::data ? step.chunk.used : 0),
        record_(undo_record_for(step.fences, survey)) {
    if (step.action == Action::move) record_.balanced_chunk = step.chunk.start;
  }

  StepOutcome run() {
    StepOutcome outcome;
    std::exception_ptr trouble;
    Seconds fenced_at = 0;
    try {
      write_undo(btrfs_, store_, record_);
      fenced_at = uptime();
      outcome = raise_fences().value_or(outcome);
      if (outcome.end == End::finished) outcome = step_.action == Action::move ? move() : build_reserve();
    } catch (const Busy& busy) {
      outcome = {End::outdated, busy.what()};
    } catch (...) {
      trouble = std::current_exception();
    }
    if (trouble || outcome.end != End::finished) mover_.kill();
    for (const Event& change : undo(btrfs_, store_, record_, supervisor_, std::numeric_limits<Seconds>::infinity())) {
      if (change.severity == Severity::warning) supervisor_.report(change);
    }
    if (trouble) std::rethrow_exception(trouble);
    if (!step_.fences.empty()) outcome.fenced_for = uptime() - fenced_at;
    return outcome;
  }

 private:
  std::optional<StepOutcome> raise_fences() {
    for (const FenceRecord& entry : record_.fences) {
      if (!raise_fence(btrfs_, entry)) {
        return StepOutcome{End::outdated,
                           devids_text({entry.fence.devid}) + " kept changing while a fence was being planned"};
      }
      if (auto interruption = check(0)) return interruption;
    }
    return std::nullopt;
  }

  StepOutcome move() {
    mover_.start(step_.chunk);
    for (;;) {
      if (const auto result = mover_.wait_for(tunables::kWatchInterval)) {
        if (result->busy) throw Busy();
        if (result->died) return {End::outdated, "the mover process was killed"};
        return {End::finished, result->failure};
      }
      if (auto interruption = check(0)) return *interruption;
      supervisor_.step_goes_on();
    }
  }

  StepOutcome build_reserve() {
    std::optional<StepOutcome> interruption;
    reserve_.grow(btrfs_, step_.reserve_bytes, [&](Bytes held) { return !(interruption = check(held)); });
    return interruption.value_or(StepOutcome{});
  }

  std::optional<StepOutcome> check(Bytes held_by_reserve) {
    if (supervisor_.stopping()) return StepOutcome{End::stopped};
    if (!step_.uses_lever() && !reserve_.held()) return std::nullopt;
    const SpaceInfo data = sysfs_.space(Kind::data);
    // `df` learns of an allocation only at the next commit.
    const Bytes free = minus_or_zero(btrfs_.free_space(), data.claimed - data.used);
    const auto alarm = watch_.alarm({uptime(), free, metadata_room(), minus_or_zero(data.claimed, held_by_reserve)});
    return alarm ? std::optional(StepOutcome{End::aborted, *alarm}) : std::nullopt;
  }

  Bytes metadata_room() const {
    std::vector<Bytes> unallocated;
    for (const Device& device : layout_.devices) {
      if (const auto info = btrfs_.device(device.id)) unallocated.push_back(minus_or_zero(info->size, info->allocated));
    }
    const SpaceInfo space = sysfs_.space(Kind::metadata);
    return minus_or_zero(space.total, space.used) + true_room(metadata_shape_, unallocated);
  }

  const Step& step_;
  const Layout& layout_;
  Reserve& reserve_;
  Supervisor& supervisor_;
  Store store_;
  Mover mover_;
  Btrfs btrfs_;
  Sysfs sysfs_;
  Geometry metadata_shape_;
  SpaceWatch watch_;
  UndoRecord record_;
};

}  // namespace

StepOutcome run_step(const Step& step, const Survey& survey, const Paths& paths, Reserve& reserve,
                     Supervisor& supervisor) {
  return StepRun(step, survey, paths, reserve, supervisor).run();
}

}  // namespace tierd
