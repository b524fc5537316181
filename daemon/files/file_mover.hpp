// All that is done about the files of one pool, for as long as it stays mounted or a command runs.
#pragma once

#include "files/chosen_files.hpp"
#include "files/destination.hpp"
#include "files/hot_files.hpp"
#include "policies/files/settling.hpp"
#include "policies/pacing/outcome.hpp"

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

class FileMover final : public FileWorkSource {
 public:
  FileMover(
      Store store, FileMode mode, std::function<bool()> stopping = [] { return false; },
      std::optional<FileCommand> command = std::nullopt);

  FileWork find(Survey& survey, Layout& layout, const Btrfs& btrfs) override;
  bool refine(const Survey& survey, const Layout& layout, const Btrfs& btrfs, FileWork& work) override;
  // At every tick of the daemon. True if it is time for a survey.
  bool watch(const std::shared_ptr<const Survey>& survey, bool written);
  void retire() { hot_.reset(); }

  StepOutcome rewrite(const RewriteFiles& step, const Survey& survey, const std::function<bool()>& stopping);
  void release(const ReleasePlugs& step, const Survey& survey);

  // Their names are for root's eyes alone.
  std::vector<SkippedFile> skipped(const Filesystem& filesystem) const;

 private:
  void read_rules(Survey& survey, const Btrfs& btrfs);
  FileView view_of(const Survey& survey, const Layout& layout, const Btrfs& btrfs) const;

  const Store store_;
  const FileMode mode_;
  const std::function<bool()> stopping_;
  const std::optional<FileCommand> command_;
  FileRules rules_;
  std::set<FileId> named_;
  std::vector<FileId> refused_;  // named, but listed as slow
  Settling settling_;
  bool is_watching_ = false;
  std::optional<uint64_t> newest_;  // the generation up to which extents may move
  ChosenFiles chosen_;
  std::optional<HotFiles> hot_;
  ChunkExperience experience_;
  std::set<Bytes> renewed_;  // see FileView
  Bytes unrecorded_writes_ = 0;
  std::vector<Bytes> spoiled_;
  Seconds next_spoiling_ = 0;
  std::optional<Seconds> look_again_at_;
};

bool has_stalled_member(const Filesystem& filesystem);
// So that the files' latest extents and names are in the trees.
void write_out(const Filesystem& filesystem);

}  // namespace tierd
