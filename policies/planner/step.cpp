#include "policies/planner/step.hpp"

#include <algorithm>

namespace tierd {

const StepCommon& common(const Step& step) {
  return std::visit([](const StepCommon& part) -> const StepCommon& { return part; }, step);
}

bool is_for_files(const Step& step) {
  return !std::holds_alternative<MoveChunk>(step) && !std::holds_alternative<BuildReserve>(step);
}

bool lowers_free_space(const Step& step) {
  return std::holds_alternative<BuildReserve>(step) || !common(step).fences.empty();
}

// Raising and lifting commits once for each device, and a short fence waits for little else.
Seconds time_fenced(const Step& step) {
  const auto* move = std::get_if<MoveChunk>(&step);
  const bool is_short = move != nullptr && move->timing != FenceTiming::whole_move;
  return is_short ? std::min(move->estimate, 1 + 0.2 * real(move->fences.size())) : common(step).estimate;
}

std::string describe(const MoveChunk& move) {
  return (move.chunk.label == Label::small_data ? "small " : "") + name(move.chunk.kind) + " chunk " +
         std::to_string(move.chunk.start) + " (" + size_text(move.chunk.used) + " used) from " +
         devids_text(move.chunk.devids()) + " to " +
         (move.destination.empty() ? "existing chunks" : devids_text(move.destination));
}

std::string describe(const Step& step) {
  if (const auto* move = std::get_if<MoveChunk>(&step)) return "move " + describe(*move);
  if (const auto* opening = std::get_if<OpenChunks>(&step)) {
    return "make " + counted(opening->count, "data chunk") + " for " +
           (opening->size_class == SizeClass::small ? "small" : "larger") + " files on " +
           devids_text(opening->destination);
  }
  if (const auto* rewrite = std::get_if<RewriteFiles>(&step))
    return "copy " + size_text(rewrite->most.total()) + " of files to the " + (rewrite->promotes() ? "SSDs" : "HDDs");
  if (std::holds_alternative<ReleasePlugs>(step)) return "free the space that tierd has kept for files";
  return "reserve " + size_text(std::get<BuildReserve>(step).bytes) + " as empty data chunks";
}

std::string explain(Motive motive) {
  constexpr std::array texts{"metadata belongs on the fast devices",
                             "this data has no claim on the SSDs' space",
                             "it lies on a device that is being drained, or whose role forbids it",
                             "a fence alone cannot place the chunk",
                             "free space stays visible while chunks move",
                             "it fills a hole that would attract what is moved next",
                             "small data belongs on the SSDs",
                             "chosen files belong on the SSDs",
                             "these files keep the HDDs seeking",
                             "these files have cooled, or hotter ones need their room",
                             "they are to leave the SSDs",
                             "no file needs it, or the pool does"};
  return texts.at(static_cast<size_t>(motive));
}

}  // namespace tierd
