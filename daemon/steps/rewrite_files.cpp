// See files/rewriter.hpp.
#include "files/rewriter.hpp"
#include "levers/block_group_audit.hpp"
#include "levers/gaps.hpp"
#include "steps/executor.hpp"

namespace tierd {

// There is nothing to undo, so a failure is a setback for the files alone.
StepOutcome execute(const RewriteFiles& step, const Execution& execution) try {
  const Survey& survey = execution.survey;
  FileContext& files = execution.files;
  const auto& stopping = execution.stopping;
  const Btrfs btrfs(survey.pool.filesystem);
  const Layout& layout = *survey.layout;
  const bool is_hot = step.motive == Motive::hot_files || step.motive == Motive::cooled_files;
  if (!step.promotes()) RoomFiles(btrfs).remove(RoomFiles::Part::gaps);
  btrfs.commit();  // until then, the extent tree lacks the latest reflinks
  StepOutcome outcome;
  {
    Plugs plugs(btrfs, Plugs::Access::make);
    mark_audit_as_owed(plugs.home());
    Inspector inspector(files.view_of(survey, layout, btrfs), step.motive);
    const auto run = [&](Destination& destination) {
      Copier copier({btrfs, survey, plugs.home(), inspector, destination, files.renewed, files.unrecorded_writes},
                    step.promotes());
      return Rewriter({survey, inspector, destination, copier, stopping}, step.promotes())
          .run(is_hot ? files.hot.value().files(step.motive) : files.chosen.files());
    };
    if (step.promotes()) {
      SsdDestination ssds(btrfs, plugs, layout, step, files.experience);
      outcome = run(ssds);
      if (outcome.end == StepEnd::finished && outcome.rewritten == 0 && ssds.was_ignored())
        outcome = {StepEnd::missed, "the kernel did not put the copies into the room that was kept for them"};
    } else {
      HddDestination hdds(btrfs, plugs, layout, step, survey.floor.free, stopping);
      outcome = run(hdds);
    }
    // A snapshot may have come since the files were listed.
    if (!is_hot) files.chosen.note(inspector.take_sightings());
  }
  if (is_hot) files.hot->note_moves();
  // The chunks' usage shows only after a commit.
  if (outcome.end != StepEnd::degraded) btrfs.commit();
  return outcome;
} catch (const Error& error) {
  return {StepEnd::missed, error.what()};
}

}  // namespace tierd
