#include "policies/pacing/track_record.hpp"

namespace tierd {
namespace {

constexpr int kOutdatedToStop = 5;

}  // namespace

Judgement TrackRecord::judge(const Step& step, const StepOutcome& outcome, const Layout& before, const Layout* after,
                             Seconds now) {
  const Chunk* chunk = traits(step).chunk;
  lessons_.judging_files = traits(step).is_for_files;
  // A writer that made a chunk while the plugs were set would do so again at each try.
  if (chunk != nullptr && chunk->is_steered)
    lessons_.steered_move_overtaken = outcome.end == StepEnd::outdated || outcome.end == StepEnd::missed;
  switch (outcome.end) {
    case StepEnd::finished:
    case StepEnd::missed:
      return std::visit([&](const auto& kind) { return kind.judge({outcome, before, after, now}, lessons_); }, step);
    case StepEnd::low_space:
      return {.event = lessons_.give_up("low-space", outcome.detail, now)};
    case StepEnd::degraded:
      return {.event = lessons_.give_up("degraded", outcome.detail, now)};
    case StepEnd::outdated:
      if (++lessons_.setbacks().outdated_in_a_row >= kOutdatedToStop)
        lessons_.stop("stopped, since " + outcome.detail, now);
      return {.event = Event{"abort", "outdated", "gave up a step and undid it: " + outcome.detail}};
    case StepEnd::cancelled:
      lessons_.stop("stopped, since " + outcome.detail, now);
      return {.event = Event{"abort", "cancelled", outcome.detail}};
    case StepEnd::stopped:
    case StepEnd::failed:
    case StepEnd::undo_blocked:
      break;
  }
  return {};
}

void TrackRecord::inform(PlanOptions& options, Seconds now) const {
  options.misses = lessons_.misses;
  options.fence_before_plugging = lessons_.steered_move_overtaken;
  options.may_gather = now >= lessons_.no_gathering_until;
  options.may_reserve = !lessons_.reserved_since_move;
  if (now < lessons_.hdd_chunks.until_next_try.until) options.hdds_lack_chunk = lessons_.hdd_chunks.lacking;
  for (const auto& [start, backoff] : lessons_.stuck) {
    if (now < backoff.until) options.stuck.insert(start);
  }
}

std::optional<std::string> TrackRecord::stopped(Seconds now, bool for_files) const {
  const Lessons::Setbacks& own = lessons_.all_setbacks.at(for_files ? 1 : 0);
  return now < own.stop.until ? std::optional(own.reason) : std::nullopt;
}

std::optional<Seconds> TrackRecord::next_retry(Seconds now) const {
  std::optional<Seconds> soonest;
  const auto consider = [&](const Backoff& backoff) {
    if (backoff.until > now) soonest = std::min(soonest.value_or(backoff.until), backoff.until);
  };
  for (const Lessons::Setbacks& entry : lessons_.all_setbacks) consider(entry.stop);
  for (const auto& entry : lessons_.stuck) consider(entry.second);
  if (lessons_.hdd_chunks.lacking) consider(lessons_.hdd_chunks.until_next_try);
  return soonest;
}

}  // namespace tierd
