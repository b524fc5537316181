#include "files/file_mover.hpp"

#include "base/clock.hpp"
#include "files/obstacles.hpp"
#include "files/rewriter.hpp"

namespace tierd {
namespace {

bool needs_watching(const DataSettings& settings) { return !settings.fast.empty() || settings.hot; }

}  // namespace

FileMover::FileMover(Store store, FileMode mode, std::function<bool()> stopping, std::optional<FileCommand> command)
    : store_(std::move(store)),
      mode_(mode),
      stopping_(std::move(stopping)),
      command_(std::move(command)),
      chosen_(mode, command_ ? command_->motive : Motive::fast_files, command_.has_value(), stopping_) {}

void FileMover::read_rules(Survey& survey, const Btrfs& btrfs) {
  // A command's paths are looked up once, so that it goes on with what was named if that is renamed.
  if (command_ && !named_.empty()) return;
  const FileRules listed(survey.pool, survey.warnings);
  if (std::exchange(rules_, listed) != listed) next_spoiling_ = 0;
  if (!command_) return;

  const bool promotes = command_->motive == Motive::fast_files;
  rules_.drop(Rule::chosen);
  if (!promotes) rules_.drop(Rule::slow);
  FileTree tree(btrfs);
  for (const std::string& path : command_->paths) {
    FileRules with_it = rules_;
    const FileId file = *named_.insert(with_it.add(survey.pool.filesystem, path, Rule::chosen)).first;
    if (promotes && RuleFinder(listed, tree).rule_of(file) == Rule::slow) {
      refused_.push_back(file);
    } else {
      rules_ = std::move(with_it);
    }
  }
}

FileView FileMover::view_of(const Survey& survey, const Layout& layout, const Btrfs& btrfs) const {
  return {btrfs, survey.pool.filesystem, layout, rules_, newest_.value_or(0), renewed_};
}

FileWork FileMover::find(Survey& survey, Layout& layout, const Btrfs& btrfs) {
  const DataSettings settings = survey.pool.config.data.value_or(DataSettings{});
  DailyWrites& today = survey.memory.promoted;
  today.add(std::exchange(unrecorded_writes_, 0), wall_time());
  FileWork work{.by_command = command_.has_value()};
  if (settings.daily_writes && !command_) work.writes_left = minus_or_zero(*settings.daily_writes, today.bytes);
  experience_.correct(layout.file_chunks);
  if (survey.pool.config.placement == Placement::off) return work;

  read_rules(survey, btrfs);
  // What was written before the first rule was added has had nobody to see it settle.
  const bool was_watching = std::exchange(is_watching_, needs_watching(settings));
  if (!newest_ || (is_watching_ && !was_watching)) newest_ = Sysfs(btrfs.uuid()).generation().value_or(0);
  if (!command_) work.missing_paths = rules_.missing_fast_paths();
  FileView view = view_of(survey, layout, btrfs);
  if (command_ || !settings.fast.empty()) {
    chosen_.find(survey, view, work);
    newest_ = view.newest;
  } else {
    chosen_.forget();
  }
  if (!settings.hot || mode_ < FileMode::daemon) {
    hot_.reset();
  } else if (survey.memory_is_known()) {
    if (!hot_) hot_.emplace(survey, store_, mode_ == FileMode::dry_daemon);
    hot_->find(survey, view, work);
    work.no_tracing = hot_->trouble();
  }
  return work;
}

bool FileMover::refine(const Survey& survey, const Layout& layout, const Btrfs& btrfs, FileWork& work) {
  const Claims& claims = survey.claims;
  const BytesByClass worth = work.hot;
  if (hot_) hot_->choose(layout, btrfs, claims.hot, work);
  const bool lacks_room = claims.fast.limit == ClaimLimit::budget || claims.fast.limit == ClaimLimit::ssd_space;
  if (lacks_room && claims.fast.granted.total() == 0 && claims.fast.held > 0 && mode_ != FileMode::report &&
      !command_ && uptime() >= next_spoiling_) {
    next_spoiling_ = uptime() + tunables::kSpoiledChunkInterval;
    std::ranges::copy(chosen_.spoiled_chunks(view_of(survey, layout, btrfs)), std::back_inserter(spoiled_));
  }
  // They stay so until a step has dealt with them.
  std::ranges::copy(work.spoiled, std::back_inserter(spoiled_));
  work.spoiled = spoiled_;

  const bool has_work = work.fast.total() + work.hot.total() + work.to_demote > 0;
  const bool is_asked = command_ || claims.fast.configured || claims.hot.configured;
  if (is_asked && survey.pool.config.placement != Placement::off)
    work.obstacle = obstacle_to_rewriting(survey, btrfs, work);
  if (!has_work) renewed_.clear();

  look_again_at_ = chosen_.next_retry();
  const auto no_later_than = [&](Seconds time) { look_again_at_ = std::min(look_again_at_.value_or(time), time); };
  if (work.obstacle && has_work) no_later_than(uptime() + kMinute);
  if (claims.fast.limit == ClaimLimit::daily_writes || claims.hot.limit == ClaimLimit::daily_writes)
    no_later_than(uptime() + std::max(survey.memory.promoted.day_ends() - wall_time(), kMinute));
  return work.hot.values != worth.values;
}

bool FileMover::watch(const std::shared_ptr<const Survey>& survey, bool written) {
  const auto& settings = survey->pool.config.data;
  if (!settings || !needs_watching(*settings) || !survey->layout || !newest_) return false;
  const uint64_t generation = written ? Sysfs(survey->uuid()).generation().value_or(0) : 0;
  settling_.observe(generation, uptime(), settings->settle_time);
  bool is_due = look_again_at_ && uptime() >= *look_again_at_;
  if (is_due) look_again_at_.reset();
  if (const auto settled = settling_.take()) {
    newest_ = std::max(*newest_, *settled);
    chosen_.scan_next_time();
    is_due |= !settings->fast.empty();
  }
  return (hot_ && !survey->conditions.degradation.any() && hot_->watch(survey, rules_, *newest_)) || is_due;
}

StepOutcome FileMover::rewrite(const RewriteFiles& step, const Survey& survey, const std::function<bool()>& stopping) {
  const Btrfs btrfs(survey.pool.filesystem);
  const Layout& layout = *survey.layout;
  const bool is_hot = step.motive == Motive::hot_files || step.motive == Motive::cooled_files;
  btrfs.commit();  // until then, the extent tree lacks the latest reflinks
  StepOutcome outcome;
  {
    Plugs plugs(btrfs, Plugs::Access::make);
    Inspector inspector(view_of(survey, layout, btrfs), step.motive);
    const auto run = [&](Destination& destination) {
      Copier copier({btrfs, survey, plugs.home(), inspector, destination, renewed_, unrecorded_writes_},
                    step.promotes());
      return Rewriter({survey, inspector, destination, copier, stopping}, step.promotes())
          .run(is_hot ? hot_.value().files(step.motive) : chosen_.files());
    };
    if (step.promotes()) {
      SsdDestination ssds(btrfs, plugs, layout, step, experience_);
      outcome = run(ssds);
      if (outcome.end == StepEnd::finished && outcome.rewritten == 0 && ssds.was_ignored())
        outcome = {StepEnd::missed, "the kernel did not put the copies into the room that was kept for them"};
    } else {
      HddDestination hdds(btrfs, plugs, layout, step, survey.floor.free, stopping);
      outcome = run(hdds);
    }
  }
  if (is_hot) hot_->note_moves();
  // The chunks' usage shows only after a commit.
  if (outcome.end != StepEnd::degraded) btrfs.commit();
  return outcome;
}

void FileMover::release(const ReleasePlugs& step, const Survey& survey) {
  const Btrfs btrfs(survey.pool.filesystem);
  Plugs plugs(btrfs, Plugs::Access::change);
  for (const Bytes start : step.abandoned) plugs.abandon(*survey.layout->chunk_at(start));
  for (const Bytes start : step.unplugged) plugs.release(*survey.layout->chunk_at(start), ~Bytes{0});
  plugs.remove_home_if_empty();
  spoiled_.clear();
  btrfs.commit();
}

std::vector<SkippedFile> FileMover::skipped(const Filesystem& filesystem) const {
  std::vector<PendingFile> files;
  for (const FileId id : refused_) files.push_back({.id = id, .hindrance = Hindrance::slow});
  std::ranges::copy_if(chosen_.files(), std::back_inserter(files),
                       [](const PendingFile& file) { return file.obstacle() != Hindrance::none; });
  if (files.empty()) return {};
  const Btrfs btrfs(filesystem);
  FileTree tree(btrfs);
  std::vector<SkippedFile> named;
  named.reserve(files.size());
  for (const PendingFile& file : files)
    named.push_back({path_of(file.id, tree, filesystem), file.obstacle(), file.why(), named_.contains(file.id)});
  return named;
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
