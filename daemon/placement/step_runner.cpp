#include "placement/step_runner.hpp"

#include "placement/step_audit.hpp"
#include "placement/undo.hpp"

namespace tierd {
namespace {

void add_hints(GuardOrder& order, const std::vector<HintChange>& changes, const Survey& survey) {
  for (const HintChange& change : changes)
    order.hints.push_back({change.devid, survey.members[place_of(change.devid, survey.members)].uuid, change.from});
}

void add_task(GuardOrder& order, const OpenChunks& opening, const Survey& survey) {
  order.task = GuardTask::open_chunks;
  add_hints(order, opening.hints, survey);
  order.wanted_devices =
      devices_up_to(*survey.layout, opening.promotes() ? Label::small_data : Label::bulk_data, kWanted);
  order.plugging.limit = opening.most_plugged;
  order.claim = opening.claim;
  order.size_class = opening.size_class;
  order.chunks_to_open = opening.count;
}

void add_task(GuardOrder& /*order*/, const StepCommon& /*step*/, const Survey& /*survey*/) {
  throw std::logic_error("this step needs no guard");
}

void add_task(GuardOrder& order, const MoveChunk& move, const Survey& survey) {
  order.record.balanced_chunk = move.chunk.start;
  order.kind = move.chunk.kind;
  order.chunk_length = move.chunk.length;
  order.timing = move.timing;
  add_hints(order, move.hints, survey);
  if (move.chunk.label == Label::small_data)
    order.wanted_devices = devices_up_to(*survey.layout, Label::small_data, kWanted);
  order.plugging = move.plugging;
}

void add_task(GuardOrder& order, const BuildReserve& reserve, const Survey& /*survey*/) {
  order.task = GuardTask::build_reserve;
  order.reserve_bytes = reserve.bytes;
  order.smallest_reserved_chunk = reserve.smallest_chunk;
}

}  // namespace

GuardOrder guard_order_for(GuardTask task, const std::vector<Fence>& fences, const Survey& survey) {
  return {.task = task,
          .record = undo_record_for(fences, survey),
          .min_free = survey.floor.free,
          .min_metadata_room = SimulatedPool::of(*survey.layout).metadata_room_needed() / 2};
}

void settle_step(const StepOutcome& outcome, const Filesystem& filesystem, const Store& store, Supervisor& supervisor) {
  if (outcome.end == StepEnd::undo_blocked) throw UndoBlocked(outcome.detail);
  if (outcome.end != StepEnd::failed) return drop_undo(Btrfs(filesystem), store, supervisor);
  // The lifting itself may be what failed.
  if (const Filesystem now = mounted_filesystem(filesystem.uuid); now.writable())
    undo_leftover(now, store, supervisor, kPatienceForUndo);
  throw Error(outcome.detail);
}

namespace {

StepOutcome run_guarded(const Step& step, const Survey& survey, const Paths& paths, Reserve& reserve,
                        Supervisor& supervisor) {
  GuardOrder order = guard_order_for(GuardTask::move, common(step).fences, survey);
  std::visit([&](const auto& task) { add_task(order, task, survey); }, step);
  order.fence_limit = common(step).fence_limit;
  order.reserve_held = reserve.held();
  order.may_allocate = !survey.no_reserve;

  const Store store(paths.state_dir);
  const Filesystem& filesystem = survey.pool.filesystem;
  std::optional<Guard> guard;
  try {
    const Btrfs btrfs(filesystem);
    write_undo(btrfs, store, order.record);
    if (!order.hints.empty()) record_lowered_hints(btrfs, store, order.hints);
    guard.emplace(paths, order, order.task == GuardTask::build_reserve ? reserve.descriptor(btrfs) : -1);
  } catch (const Error&) {
    drop_undo(Btrfs(filesystem), store, supervisor);
    throw;
  }
  StepOutcome outcome = guard->wait(supervisor);
  settle_step(outcome, filesystem, store, supervisor);
  return outcome;
}

}  // namespace

StepOutcome run_step(const Step& step, const Survey& survey, const Paths& paths, Reserve& reserve,
                     Supervisor& supervisor) {
  return run_audited(survey.pool.filesystem, supervisor,
                     [&] { return run_guarded(step, survey, paths, reserve, supervisor); });
}

}  // namespace tierd
