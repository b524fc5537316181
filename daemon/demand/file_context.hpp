// What the sources and the steps for files share, for as long as a pool stays mounted or a command runs.
#pragma once

#include "demand/source.hpp"
#include "files/chosen_files.hpp"
#include "files/hot_files.hpp"
#include "policies/files/landing.hpp"
#include "policies/files/plugging.hpp"
#include "policies/files/settling.hpp"

namespace tierd {

// `promote` or `demote`, in place of the config's rules.
struct FileCommand {
  Motive motive = Motive::fast_files;
  std::vector<std::string> paths;  // absolute, and without links
};

struct SkippedFile {
  std::string path;
  Hindrance hindrance;
  std::string why;
  bool was_named = false;  // by the command
};

struct FileContext {
  const Store store;
  const FileMode mode;
  const std::function<bool()> stopping = [] { return false; };
  const std::optional<FileCommand> command;

  FileRules rules;
  std::optional<uint64_t> newest;    // the generation up to which extents may move
  std::optional<Bytes> writes_left;  // today
  ChosenFiles chosen{mode, command ? command->motive : Motive::fast_files, command.has_value(), stopping};
  std::optional<HotFiles> hot;
  ChunkExperience experience;
  std::set<Bytes> renewed;  // see FileView
  std::set<Bytes> unserved;
  bool relocates_all = false;
  Fd held_gaps;  // through a run of steered moves
  OwnMoves own_moves;
  Bytes displaced = 0;  // of small data, and not yet replaced
  Bytes unrecorded_writes = 0;
  std::vector<Bytes> garbage;  // until a step has dealt with those chunks

  std::set<FileId> named;       // by the command
  std::vector<FileId> refused;  // named, but listed as slow
  Settling settling;
  bool is_watching = false;
  std::optional<Seconds> look_again_at;
  bool is_written_since_survey = false;
  Seconds next_room_survey = 0;

  bool looks_at(const Poll& poll) const {
    return mode != FileMode::none && poll.facts.pool.config.placement != Placement::off;
  }
  FileView view_of(const PoolFacts& facts, const Layout& layout, const Btrfs& btrfs) const {
    return {btrfs, facts.pool.filesystem, layout, rules, newest.value_or(0), renewed, unserved, relocates_all};
  }
  // Before the sources are polled, and after the claims are settled.
  void prepare(const Poll& poll, std::vector<std::string>& warnings);
  void conclude(const Poll& poll, const Claims& claims);
  void note_survey(Seconds duration);
  void note_move(const MoveChunk& step, const Claims& claims);
  // At every tick of the daemon. True if it is time for a survey.
  bool watch(const std::shared_ptr<const Survey>& survey, bool written);
  // Their names are for root's eyes alone.
  std::vector<SkippedFile> skipped(const Filesystem& filesystem) const;
};

bool has_stalled_member(const Filesystem& filesystem);
// So that the files' latest extents and names are in the trees.
void write_out(const Filesystem& filesystem);

}  // namespace tierd
