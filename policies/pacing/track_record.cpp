#include "policies/pacing/track_record.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "policies/planner/goal.hpp"

namespace tierd {
namespace {

constexpr int kMissesToTolerate = 3;
constexpr int kOutdatedToStop = 5;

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

void TrackRecord::Backoff::extend(Seconds now) {
  length = std::clamp(2 * length, tunables::kFirstBackoff, tunables::kLongestBackoff);
  until = now + length;
}

void TrackRecord::count_setback(const std::string& why, Seconds now) {
  if (++setbacks().in_a_row >= tunables::kSurprisesToStop) stop("stopped after two setbacks in a row: " + why, now);
}

void TrackRecord::stop(const std::string& why, Seconds now) {
  setbacks().in_a_row = setbacks().outdated_in_a_row = 0;
  setbacks().stop.extend(now);
  setbacks().reason = why;
}

Judgement TrackRecord::judge(const Step& step, const StepOutcome& outcome, const Layout& before, const Layout* after,
                             Seconds now) {
  judging_files_ = is_for_files(step);
  const auto* move = std::get_if<MoveChunk>(&step);
  // A writer that made a chunk while the plugs were set would do so again at each try.
  if (move != nullptr && move->chunk.label == Label::small_data)
    small_move_overtaken_ = outcome.end == StepEnd::outdated || outcome.end == StepEnd::missed;
  switch (outcome.end) {
    case StepEnd::finished:
      if (const auto* reserve = std::get_if<BuildReserve>(&step)) return judge_reserve(*reserve);
      if (const auto* rewrite = std::get_if<RewriteFiles>(&step)) return judge_rewrite(*rewrite, outcome);
      if (after == nullptr) return {};
      if (const auto* opening = std::get_if<OpenChunks>(&step)) return judge_opening(*opening, before, *after, now);
      if (const auto* release = std::get_if<ReleasePlugs>(&step)) return judge_release(*release, *after, now);
      return judge_move(std::get<MoveChunk>(step), before, *after, outcome.error, now);
    case StepEnd::missed:
      if (move != nullptr && after != nullptr) return judge_miss(*move, outcome.detail, *after, now);
      if (outcome.hdds_lack_chunk) return judge_lack_of_chunk(std::get<RewriteFiles>(step), outcome, now);
      return {.event = give_up("fence-missed", outcome.detail, now)};
    case StepEnd::low_space:
      return {.event = give_up("low-space", outcome.detail, now)};
    case StepEnd::degraded:
      return {.event = give_up("degraded", outcome.detail, now)};
    case StepEnd::outdated:
      if (++setbacks().outdated_in_a_row >= kOutdatedToStop) stop("stopped, since " + outcome.detail, now);
      return {.event = Event{"abort", "outdated", "gave up a step and undid it: " + outcome.detail}};
    case StepEnd::cancelled: {
      const std::string what =
          "someone cancelled or paused the balance of " + chunk_name(std::get<MoveChunk>(step).chunk);
      stop("stopped, since " + what, now);
      return {.event = Event{"abort", "cancelled", what}};
    }
    case StepEnd::stopped:
    case StepEnd::failed:
    case StepEnd::undo_blocked:
      break;
  }
  return {};
}

Judgement TrackRecord::judge_reserve(const BuildReserve& step) {
  reserved_since_move_ = true;
  return {StepResult::reserved,
          Event{.kind = "reserve",
                .reason = name(step.motive),
                .message = "reserved " + size_text(step.bytes) + " as empty data chunks: " + explain(step.motive),
                .numbers = {{"bytes", real(step.bytes)}}}};
}

// It clears no setback: only a copy that lands shows that the chunks are of any use.
Judgement TrackRecord::judge_opening(const OpenChunks& step, const Layout& before, const Layout& after, Seconds now) {
  const size_t opened = minus_or_zero(after.file_chunks.size(), before.file_chunks.size());
  const std::string disks = step.promotes() ? "SSDs" : "HDDs";
  if (opened == 0) return {.event = give_up("fence-missed", "the kernel made no data chunk on the " + disks, now)};
  reserved_since_move_ = false;
  if (!step.promotes()) {
    hdd_chunks_.lacking.reset();
    hdd_chunks_.made_in_vain.insert(step.size_class);
  }
  return {StepResult::prepared,
          as_change({.kind = "open",
                     .reason = name(step.motive),
                     .message = "made " + counted(opened, "data chunk") + " on the " + disks + " for " +
                                (step.size_class == SizeClass::small ? "small" : "larger") + " files",
                     .numbers = {{"chunks", real(opened)}, {"fences", real(step.fences.size())}}})};
}

Judgement TrackRecord::judge_rewrite(const RewriteFiles& step, const StepOutcome& outcome) {
  if (outcome.rewritten == 0) return {StepResult::rewritten};
  setbacks() = {};
  if (!step.promotes() && !step.may_span_ssds) hdd_chunks_ = {};
  // File names are private, and the log and the hooks are not.
  return {StepResult::rewritten,
          as_change({.kind = step.promotes() ? "promote" : "demote",
                     .reason = name(step.motive),
                     .message = "moved " + size_text(outcome.rewritten) + " in " + counted(outcome.files, "file") +
                                " to the " + (step.promotes() ? "SSDs" : "HDDs"),
                     .numbers = {{"bytes", real(outcome.rewritten)}, {"files", real(outcome.files)}}})};
}

// No setback, unless what was done about the last one has not helped.
Judgement TrackRecord::judge_lack_of_chunk(const RewriteFiles& step, const StepOutcome& outcome, Seconds now) {
  Judgement judgement = judge_rewrite(step, outcome);
  if (step.may_span_ssds || hdd_chunks_.made_in_vain.contains(outcome.hdds_lack_chunk.value()))
    judgement = {.event = give_up("fence-missed", outcome.detail, now)};
  hdd_chunks_.lacking = outcome.hdds_lack_chunk;
  hdd_chunks_.until_next_try.extend(now);
  return judgement;
}

Judgement TrackRecord::judge_release(const ReleasePlugs& step, const Layout& after, Seconds now) {
  const auto remains = [&](const FileChunk& chunk) { return std::ranges::count(step.abandoned, chunk.start) > 0; };
  if (std::ranges::any_of(after.file_chunks, remains))
    return {.event = give_up("stuck", "plugs could not be released", now)};
  return {StepResult::prepared,
          as_change({"release", name(step.motive), "freed the space that tierd had kept for files"})};
}

Judgement TrackRecord::judge_move(const MoveChunk& step, const Layout& before, const Layout& after, int error,
                                  Seconds now) {
  const Chunk& chunk = step.chunk;
  Event event = move_event(step);
  const auto setback = [&](const char* reason, const std::string& message) {
    event.reason = reason;
    event.message = chunk_name(chunk) + " " + message;
    event.severity = Severity::warning;
  };
  // Clearing away what a reserve left behind is no reason to build another.
  if (chunk.used > 0) reserved_since_move_ = false;
  if (const Chunk* still = after.chunk_at(chunk.start); still != nullptr && still->stripes == chunk.stripes) {
    stuck_[chunk.start].extend(now);
    setback("stuck", "would not move (" + why_stuck(error) + "); skipping it");
    // A swapfile's chunk is skipped at no cost, but one failure after another is a sick filesystem.
    if (error > 0 && error != ETXTBSY) count_setback(event.message, now);
    event.effect = Effect::none;
    return {StepResult::stuck, event};
  }
  if (!step.fences.empty() || chunk.label == Label::small_data) misses_[chunk.kind] = 0;
  // A device that came or went moved chunks of its own, so the prediction says nothing about them.
  const bool same_members = std::ranges::equal(before.devices, after.devices, {}, &Device::id, &Device::id);
  auto added = same_members ? new_chunks(before, after, chunk.kind) : std::vector<const Chunk*>{};
  // Writers and the move's large extents make chunks too, and what overflows moves next.
  if (chunk.label == Label::small_data)
    std::erase_if(added, [&](const Chunk* landed) { return landed->small <= chunk.small / 2; });
  for (const Chunk* landed : added) {
    if (is_as_planned(step, after, *landed)) continue;
    if (step.gathers) {
      no_gathering_until_ = now + tunables::kFirstBackoff;
      break;
    }
    // Writers add data chunks too. The first is the move's own, or as good a test of the prediction.
    if (chunk.kind == Kind::data && landed != added.front()) break;
    setback("surprise",
            "was moved, but a new chunk landed on " + devids_text(landed->devids()) + " against the prediction");
    count_setback(event.message, now);
    return {StepResult::surprise, event};
  }
  setbacks().outdated_in_a_row = 0;
  // Stopping up a hole clears no setback, since it may be the setback that made the hole.
  const auto is_plug = [&](const Chunk* landed) { return plugs_hole(chunk, *landed); };
  if (step.motive == Motive::compaction || std::ranges::any_of(added, is_plug)) return {StepResult::moved, event};
  setbacks().in_a_row = 0;
  setbacks().stop = {};
  return {StepResult::moved, event};
}

Judgement TrackRecord::judge_miss(const MoveChunk& step, const std::string& why, const Layout& after, Seconds now) {
  reserved_since_move_ = false;
  const bool too_often = ++misses_[step.chunk.kind] > kMissesToTolerate;
  if (after.chunk_at(step.chunk.start) != nullptr) {
    return {.event = too_often ? give_up("fence-missed", why, now)
                               : Event{"abort", "fence-missed",
                                       "will try " + chunk_name(step.chunk) + " again under a longer fence: " + why}};
  }
  Event event = move_event(step);
  event.message += ", but part of it overflowed into a new chunk, which moves next";
  if (too_often) {
    event.severity = Severity::warning;
    count_setback("moves keep overflowing into new chunks on the wrong devices", now);
  }
  return {StepResult::moved, event};
}

Event TrackRecord::give_up(const char* cause, const std::string& why, Seconds now) {
  reserved_since_move_ = false;
  count_setback(why, now);
  return {.kind = "abort",
          .reason = cause,
          .message = "gave up a step and undid it: " + why,
          .severity = Severity::warning};
}

void TrackRecord::inform(PlanOptions& options, Seconds now) const {
  options.misses = misses_;
  options.fence_before_plugging = small_move_overtaken_;
  options.may_gather = now >= no_gathering_until_;
  options.may_reserve = !reserved_since_move_;
  if (now < hdd_chunks_.until_next_try.until) options.hdds_lack_chunk = hdd_chunks_.lacking;
  for (const auto& [start, backoff] : stuck_) {
    if (now < backoff.until) options.stuck.insert(start);
  }
}

std::optional<std::string> TrackRecord::stopped(Seconds now, bool for_files) const {
  const Setbacks& own = setbacks_.at(for_files ? 1 : 0);
  return now < own.stop.until ? std::optional(own.reason) : std::nullopt;
}

std::optional<Seconds> TrackRecord::next_retry(Seconds now) const {
  std::optional<Seconds> soonest;
  const auto consider = [&](const Backoff& backoff) {
    if (backoff.until > now) soonest = std::min(soonest.value_or(backoff.until), backoff.until);
  };
  for (const Setbacks& entry : setbacks_) consider(entry.stop);
  for (const auto& entry : stuck_) consider(entry.second);
  if (hdd_chunks_.lacking) consider(hdd_chunks_.until_next_try);
  return soonest;
}

}  // namespace tierd
