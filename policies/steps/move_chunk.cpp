#include "policies/steps/move_chunk.hpp"

#include <cerrno>
#include <system_error>

#include "policies/claims/goal.hpp"
#include "policies/levers/tallies.hpp"

namespace tierd {
namespace {

constexpr int kMissesToTolerate = 3;

std::string describe(const MoveChunk& move) {
  return (move.chunk.owner == Claim::small ? "small " : "") + name(move.chunk.kind) + " chunk " +
         std::to_string(move.chunk.start) + " (" + size_text(move.chunk.used) + " used) from " +
         devids_text(move.chunk.devids()) + " to " +
         (move.destination.empty() ? "existing chunks" : devids_text(move.destination));
}

std::string why_stuck(int error) {
  if (error == 0) return "a swapfile may hold it";
  if (error == kMirrorsDiffer) return "a file in it has no checksums, and its mirrors differ or cannot be read";
  std::string text = std::generic_category().message(error);
  if (error != EINVAL) return text;
  return text + "; if a device removal or resize was cancelled, unmount the filesystem and mount it again";
}

std::vector<const Chunk*> new_chunks(const Layout& before, const Layout& after, Kind kind) {
  std::vector<const Chunk*> added;
  for (const Chunk& chunk : after.chunks) {
    const Chunk* old = before.chunk_at(chunk.start);
    if (chunk.kind == kind && (old == nullptr || old->stripes != chunk.stripes)) added.push_back(&chunk);
  }
  return added;
}

bool is_as_planned(const MoveChunk& step, const Layout& after, const Chunk& landed) {
  const bool as_aimed = std::ranges::find_first_of(landed.stripes, step.aim) != landed.stripes.end();
  return as_aimed || improves(after, step.chunk, landed) || plugs_hole(step.chunk, landed);
}

// Users write and delete meanwhile, so it takes both signs: the SSDs have gained little, and the rest has lost little.
bool has_not_arrived(const MoveChunk& step, const Layout& before, const Layout& after) {
  const auto data_there_and_elsewhere = [&](const Layout& layout) {
    Bytes there = 0;
    Bytes held = 0;
    for (const Chunk& chunk : layout.chunks) {
      held += chunk.contents.held;
      if (chunk.kind == Kind::data && lies_on(chunk, step.steered_to)) there += chunk.used;
    }
    return std::pair(there, minus_or_zero(layout.data_used, there + held));
  };
  const auto [there_before, away_before] = data_there_and_elsewhere(before);
  const auto [there_after, away_after] = data_there_and_elsewhere(after);
  const Bytes half = step.chunk.payload() / 2;
  return half > tunables::kLeastUsefulRoom && there_after < there_before + half && away_after + half > away_before;
}

std::string chunk_name(const Chunk& chunk) { return name(chunk.kind) + " chunk " + std::to_string(chunk.start); }

Event move_event(const MoveChunk& step) {
  const Chunk& chunk = step.chunk;
  return {.kind = "move",
          .reason = name(step.motive),
          .message = "moved " + describe(step),
          .numbers = {{"chunk", real(chunk.start)}, {"bytes", real(chunk.used)}, {"fences", real(step.fences.size())}},
          .effect = Effect::change};
}

}  // namespace

// Raising and lifting commits once for each device, and a short fence waits for little else.
StepTraits MoveChunk::traits() const {
  const Seconds fenced =
      timing == FenceTiming::whole_move ? estimate : std::min(estimate, 1 + 0.2 * real(fences.size()));
  return {.action = "move",
          .text = "move " + describe(*this),
          .length = chunk.length,
          .to_copy = chunk.used,
          .destination = destination,
          .chunk = &chunk,
          .time_fenced = fenced,
          .is_for_files = !is_repair(motive),
          .is_preparation = motive == Motive::compaction,
          .is_paced = true,
          .uses_reserve = chunk.target != Tier::hdd,
          .holds_gaps = !steered_to.empty()};
}

// The balance's errno explains a verdict, but never decides one.
Judgement MoveChunk::judge(const Trial& trial, Lessons& lessons) const {
  if (trial.after == nullptr) return trial.missed() ? lessons.count_miss(trial.outcome.detail, trial.now) : Judgement{};
  return trial.missed() ? judge_miss(trial.outcome.detail, *trial.after, trial.now, lessons)
                        : judge_move(trial.before, *trial.after, trial.outcome.error, trial.now, lessons);
}

Judgement MoveChunk::judge_move(const Layout& before, const Layout& after, int error, Seconds now,
                                Lessons& lessons) const {
  Event event = move_event(*this);
  const auto setback = [&](const char* reason, const std::string& message) {
    event.reason = reason;
    event.message = chunk_name(chunk) + " " + message;
    event.severity = Severity::warning;
  };
  // Clearing away what a reserve left behind is no reason to build another.
  if (chunk.used > 0) lessons.reserved_since_move = false;
  if (const Chunk* still = after.chunk_at(chunk.start); still != nullptr && still->stripes == chunk.stripes) {
    lessons.stuck[chunk.start].extend(now);
    setback("stuck", "would not move (" + why_stuck(error) + "); skipping it");
    // A swapfile's chunk is skipped at no cost, but one failure after another is a sick filesystem.
    if (error > 0 && error != ETXTBSY) lessons.count_setback(event.message, now);
    event.effect = Effect::none;
    return {StepResult::stuck, event};
  }
  if (!fences.empty() || !steered_to.empty()) lessons.misses[chunk.kind] = 0;
  // A device that came or went moved chunks of its own, so the prediction says nothing about them.
  const bool same_members = std::ranges::equal(before.devices, after.devices, {}, &Device::id, &Device::id);
  auto added = same_members ? new_chunks(before, after, chunk.kind) : std::vector<const Chunk*>{};
  if (!steered_to.empty()) {
    // Writers and the move's large extents make chunks too, and what overflows moves next.
    std::erase_if(added,
                  [&](const Chunk* landed) { return !lies_on(*landed, steered_to) || motive == Motive::hdd_gaps; });
    if (same_members && chunk.target == Tier::ssd && has_not_arrived(*this, before, after)) {
      setback("surprise", "was moved, but most of its data is still not on the SSDs");
      lessons.count_setback(event.message, now);
      return {StepResult::surprise, event};
    }
  }
  for (const Chunk* landed : added) {
    if (is_as_planned(*this, after, *landed)) continue;
    if (fits_existing_chunks) {
      lessons.no_gathering_until = now + tunables::kFirstBackoff;
      break;
    }
    // Writers add data chunks too. The first is the move's own, or as good a test of the prediction.
    if (chunk.kind == Kind::data && landed != added.front()) break;
    setback("surprise",
            "was moved, but a new chunk landed on " + devids_text(landed->devids()) + " against the prediction");
    lessons.count_setback(event.message, now);
    return {StepResult::surprise, event};
  }
  lessons.setbacks().outdated_in_a_row = 0;
  // Stopping up a hole clears no setback, since it may be the setback that made the hole.
  const auto is_plug = [&](const Chunk* landed) { return plugs_hole(chunk, *landed); };
  if (motive == Motive::compaction || std::ranges::any_of(added, is_plug)) return {StepResult::moved, event};
  lessons.setbacks().in_a_row = 0;
  lessons.setbacks().stop = {};
  return {StepResult::moved, event};
}

Judgement MoveChunk::judge_miss(const std::string& why, const Layout& after, Seconds now, Lessons& lessons) const {
  lessons.reserved_since_move = false;
  const bool too_often = ++lessons.misses[chunk.kind] > kMissesToTolerate;
  if (after.chunk_at(chunk.start) != nullptr) {
    return {.event = too_often ? lessons.give_up("fence-missed", why, now)
                               : Event{"abort", "fence-missed",
                                       "will try " + chunk_name(chunk) + " again under a longer fence: " + why}};
  }
  Event event = move_event(*this);
  event.message += ", but part of it overflowed into a new chunk, which moves next";
  if (too_often) {
    event.severity = Severity::warning;
    lessons.count_setback("moves keep overflowing into new chunks on the wrong devices", now);
  }
  return {StepResult::moved, event};
}

}  // namespace tierd
