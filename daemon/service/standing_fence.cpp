#include "service/standing_fence.hpp"

namespace tierd {

std::vector<Fence> StandingFence::fences() const {
  std::vector<Fence> fences;
  fences.reserve(record_.fences.size());
  for (const FenceRecord& entry : record_.fences) fences.push_back(entry.fence);
  return fences;
}

void StandingFence::set(const std::vector<Fence>& wanted, const Survey& survey, const Store& store,
                        Supervisor& supervisor) {
  if (wanted == fences()) return;
  const Btrfs btrfs(survey.pool.filesystem);
  // Should either half fail, the lock goes, and the record is found and undone like a crash's.
  auto acting =
      standing() ? std::exchange(acting_, std::nullopt) : Lock::try_take(survey.uuid(), Lock::Purpose::acting);
  if (!acting) return;
  if (const UndoRecord old = std::exchange(record_, {}); !old.fences.empty()) {
    undo(btrfs, store, old, supervisor, kPatienceForUndo);
    supervisor.report({"standing-fence", "lifted", "lifted the standing fence"});
  }
  if (wanted.empty()) return;
  const UndoRecord record = undo_record_for(wanted, survey);
  write_undo(btrfs, store, record);
  for (const FenceRecord& entry : record.fences) {
    if (raise_fence(btrfs, entry)) continue;
    undo(btrfs, store, record, supervisor, 1);
    return;
  }
  record_ = record;
  acting_ = std::move(acting);
  supervisor.report(
      {"standing-fence", "raised",
       "raised a standing fence on " + join(wanted, " and ", [](const Fence& f) { return devids_text({f.devid}); })});
}

}  // namespace tierd
