#include "demand/file_context.hpp"

#include "base/clock.hpp"
#include "btrfs/member_watch.hpp"
#include "files/obstacles.hpp"

namespace tierd {
namespace {

bool needs_watching(const DataSettings& settings) { return !settings.fast.empty() || settings.hot; }

}  // namespace

void FileContext::prepare(const Poll& poll, std::vector<std::string>& warnings) {
  const Pool& pool = poll.facts.pool;
  DailyWrites& today = poll.memory.promoted;
  today.add(std::exchange(unrecorded_writes, 0), wall_time());
  poll.files.by_command = command.has_value();
  writes_left = command ? std::nullopt : poll.settings.daily_writes;
  if (writes_left) writes_left = minus_or_zero(*writes_left, today.bytes);
  experience.correct(poll.layout.file_chunks);
  if (!looks_at(poll)) return;

  // What was written before the first rule was added has had nobody to see it settle.
  const bool was_watching = std::exchange(is_watching, needs_watching(poll.settings));
  if (!newest || (is_watching && !was_watching)) newest = Sysfs(pool.filesystem.uuid).generation().value_or(0);
  // A command's paths are looked up once, so that it goes on with what was named if that is renamed.
  if (command && !named.empty()) return;
  const FileRules listed(pool, warnings);
  rules = listed;
  if (!command) poll.files.missing_paths = rules.missing_fast_paths();
  if (!command) return;

  const bool promotes = command->motive == Motive::fast_files;
  rules.drop(Rule::chosen);
  if (!promotes) rules.drop(Rule::slow);
  FileTree tree(poll.btrfs);
  for (const std::string& path : command->paths) {
    FileRules with_it = rules;
    const FileId file = *named.insert(with_it.add(pool.filesystem, path, Rule::chosen)).first;
    if (promotes && RuleFinder(listed, tree).rule_of(file) == Rule::slow) {
      refused.push_back(file);
    } else {
      rules = std::move(with_it);
    }
  }
}

void FileContext::conclude(const Poll& poll, const Claims& claims) {
  FileWork& work = poll.files;
  std::ranges::copy(work.garbage, std::back_inserter(garbage));
  work.garbage = garbage;
  const bool has_work = claims.wanted_for_files() + work.to_demote > 0;
  if (looks_at(poll) && (command || needs_watching(poll.settings)))
    work.obstacle = obstacle_to_rewriting(poll.facts, poll.btrfs, has_work || relocates_all,
                                          work.to_demote > 0 || (command && command->motive == Motive::demoted_files));
  if (const bool blocked = work.obstacle && work.obstacle->leaves_relocation;
      blocked != relocates_all && (has_work || !blocked)) {
    relocates_all = blocked;
    if (has_work || !chosen.sightings().to_relocate.empty()) chosen.walk_next_time();
    poll.must_poll_again = true;
  }
  if (!has_work) renewed.clear();

  look_again_at = chosen.next_retry();
  const auto no_later_than = [&](Seconds time) { look_again_at = std::min(look_again_at.value_or(time), time); };
  if (work.obstacle && has_work) no_later_than(uptime() + kMinute);
  const auto is_spent = [](const auto& entry) {
    return entry.second.limit == ClaimLimit::daily_writes || entry.second.why_unserved == ClaimLimit::daily_writes;
  };
  if (std::ranges::any_of(claims.files, is_spent) || claims.room.limit == ClaimLimit::daily_writes)
    no_later_than(uptime() + std::max(poll.memory.promoted.day_ends() - wall_time(), kMinute));
}

void FileContext::note_survey(Seconds duration) {
  is_written_since_survey = false;
  next_room_survey =
      uptime() + std::clamp(duration / tunables::kShareOfTimeForSurveys, tunables::kRoomSurveyInterval, kMinute);
}

void FileContext::note_move(const MoveChunk& step, const Claims& claims) {
  const Bytes moved = step.chunk.payload();
  if (step.chunk.target == Tier::hdd) {
    own_moves.to_hdds += moved;
    displaced += claims.small_is_contested ? step.chunk.length : 0;
  }
  if (step.chunk.target != Tier::ssd) return;
  own_moves.to_ssds += moved;
  // Small data counts only where it takes the place of other data. The rest is a migration, like that of the metadata.
  unrecorded_writes += step.chunk.owner == Claim::small ? std::min(moved, displaced) : moved;
  displaced = minus_or_zero(displaced, moved);
}

bool FileContext::watch(const std::shared_ptr<const Survey>& survey, bool written) {
  const auto& settings = survey->pool.config.data;
  if (!settings || !survey->layout || !newest) return false;
  is_written_since_survey |= written;
  bool is_due = look_again_at && uptime() >= *look_again_at;
  if (is_due) look_again_at.reset();
  is_due |= is_written_since_survey && survey->claims.room.wanted.total() > 0 && uptime() >= next_room_survey;
  if (!needs_watching(*settings)) return is_due;
  const uint64_t generation = written ? Sysfs(survey->uuid()).generation().value_or(0) : 0;
  settling.observe(generation, uptime(), settings->settle_time);
  if (const auto settled = settling.take()) {
    newest = std::max(*newest, *settled);
    chosen.scan_next_time();
    is_due |= !settings->fast.empty();
  }
  return (hot && !survey->conditions.degradation.any() && hot->watch(survey, rules, *newest)) || is_due;
}

std::vector<SkippedFile> FileContext::skipped(const Filesystem& filesystem) const {
  std::vector<PendingFile> files;
  for (const FileId id : refused) files.push_back({.id = id, .hindrance = Hindrance::slow});
  std::ranges::copy_if(chosen.files(), std::back_inserter(files),
                       [](const PendingFile& file) { return file.obstacle() != Hindrance::none; });
  if (files.empty()) return {};
  const Btrfs btrfs(filesystem);
  FileTree tree(btrfs);
  std::vector<SkippedFile> found;
  found.reserve(files.size());
  for (const PendingFile& file : files)
    found.push_back({path_of(file.id, tree, filesystem), file.obstacle(), file.why(), named.contains(file.id)});
  return found;
}

bool has_stalled_member(const Filesystem& filesystem) {
  const Btrfs btrfs(filesystem);
  return !MemberWatch(filesystem.uuid, read_members(filesystem.uuid, &btrfs)).wait_for_stalled().empty();
}

void write_out(const Filesystem& filesystem) {
  // It would never return. The survey names the disk.
  if (has_stalled_member(filesystem)) return;
  if (filesystem.writable() && syncfs(Btrfs(filesystem).fd()) != 0) fail_with_errno("cannot write out the filesystem");
}

}  // namespace tierd
