#include "service/step_runner.hpp"

#include "service/undo.hpp"

namespace tierd {

GuardOrder guard_order_for(GuardTask task, const std::vector<Fence>& fences, const Survey& survey) {
  return {.task = task,
          .record = undo_record_for(fences, survey),
          .min_free = survey.floor.free,
          .min_metadata_room = Scene::of(*survey.layout).metadata_room_needed() / 2};
}

void settle_step(const StepOutcome& outcome, const Filesystem& filesystem, const Store& store, Supervisor& supervisor) {
  if (outcome.end == StepEnd::undo_blocked) throw UndoBlocked(outcome.detail);
  if (outcome.end != StepEnd::failed) return drop_undo(Btrfs(filesystem), store, supervisor);
  // The lifting itself may be what failed.
  if (const Filesystem now = mounted_filesystem(filesystem.uuid); now.writable())
    undo_leftover(now, store, supervisor, kPatienceForUndo);
  throw Error(outcome.detail);
}

StepOutcome run_step(const Step& step, const Survey& survey, const Paths& paths, Reserve& reserve,
                     Supervisor& supervisor) {
  const bool moves = step.action == Action::move;
  GuardOrder order = guard_order_for(moves ? GuardTask::move : GuardTask::build_reserve, step.fences, survey);
  if (moves) order.record.balanced_chunk = step.chunk.start;
  order.kind = step.chunk.kind;
  order.chunk_length = step.chunk.length;
  order.timing = step.timing;
  order.fence_limit = step.fence_limit;
  order.reserve_bytes = step.reserve_bytes;
  order.smallest_reserved_chunk = step.smallest_reserved_chunk;
  order.reserve_held = reserve.held();

  const Store store(paths.state_dir);
  const Filesystem& filesystem = survey.pool.filesystem;
  std::optional<Guard> guard;
  try {
    const Btrfs btrfs(filesystem);
    write_undo(btrfs, store, order.record);
    guard.emplace(paths, order, moves ? -1 : reserve.descriptor(btrfs));
  } catch (const Error&) {
    drop_undo(Btrfs(filesystem), store, supervisor);
    throw;
  }
  StepOutcome outcome = guard->wait(supervisor);
  settle_step(outcome, filesystem, store, supervisor);
  return outcome;
}

}  // namespace tierd
