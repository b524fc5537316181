// See levers/plugs.hpp.
#include "levers/gaps.hpp"
#include "levers/plugs.hpp"
#include "steps/executor.hpp"

namespace tierd {

StepOutcome execute(const ReleasePlugs& step, const Execution& execution) try {
  const Layout& layout = execution.survey.layout.value();
  const Btrfs btrfs(execution.survey.pool.filesystem);
  Plugs plugs(btrfs, Plugs::Access::change);
  for (const Bytes start : step.abandoned) plugs.abandon(*layout.chunk_at(start));
  for (const Bytes start : step.unplugged) plugs.release(*layout.chunk_at(start), ~Bytes{0});
  RoomFiles(btrfs).free(RoomFiles::Part::anchors, layout.chunks,
                        [&](const Chunk& chunk) { return std::ranges::count(step.unanchored, chunk.start) > 0; });
  if (!step.unanchored.empty()) RoomFiles(btrfs).remove(RoomFiles::Part::gaps);
  plugs.remove_home_if_empty();
  execution.files.garbage.clear();
  btrfs.commit();
  return {};
} catch (const Error& error) {
  return {StepEnd::missed, error.what()};
}

}  // namespace tierd
