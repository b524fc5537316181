// The daemon's knowledge of one pool's heat, and the moves that follow from it.
#pragma once

#include "files/inspector.hpp"
#include "files/read_sampler.hpp"
#include "files/rules.hpp"
#include "policies/files/hot_choice.hpp"

namespace tierd {

class HotFiles {
 public:
  // It takes up the heat that the store has, and unless it is a dry run leaves its own there.
  HotFiles(const PoolFacts& survey, const Store& store, bool dry_run);
  ~HotFiles();

  // At every tick. True if a survey would lead to other moves than the last.
  bool watch(const std::shared_ptr<const Survey>& survey, const FileRules& rules, uint64_t newest);

  // The two halves of a survey: what is worth promoting, and then what of that is to be promoted.
  BytesByClass find(const PoolFacts& survey, const FileView& view, Layout& layout, FileWork& work);
  BytesByClass choose(const Layout& layout, const Btrfs& btrfs, const FileClaim& claim, Bytes writes_left,
                      FileWork& work);

  std::vector<PendingFile>& files(Motive motive) { return motive == Motive::hot_files ? to_promote_ : to_demote_; }
  void note_moves();
  void save_now();

 private:
  struct Measurement {
    RegionBytes bytes;
    Seconds time = 0;
    bool doubted = false;
  };
  void start_sampling(const PoolFacts& survey);
  std::vector<Candidate> candidates(const FileView& view, Seconds settle_time);
  std::vector<PendingFile> pending(const std::vector<Candidate>& chosen, bool promotes) const;
  std::vector<Bytes> find_garbage(const Layout& layout, const Btrfs& btrfs) const;
  void save();

  const Store& store_;
  const std::string uuid_;
  const bool dry_run_;
  std::string members_;
  std::optional<ReadSampler> sampler_;
  std::string trouble_;
  Seconds next_try_to_sample_ = 0;
  HeatTable table_;
  std::map<Region, Measurement> measured_;
  std::map<Region, PendingFile> setbacks_;
  FileRules rules_;
  bool relocates_all_ = false;
  std::vector<Bytes> hot_chunks_;
  std::vector<Candidate> candidates_;  // between the halves of a survey
  FileClaim claim_;                    // for all that was worth promoting then
  Bytes writes_left_ = 0;
  Bytes refused_ = 0;
  std::vector<PendingFile> to_promote_;
  std::vector<PendingFile> to_demote_;
  bool has_news_ = false;
  std::optional<Seconds> save_at_;
  Seconds found_at_ = 0;
  Seconds chosen_at_ = 0;
  Seconds next_garbage_scan_ = 0;
};

}  // namespace tierd
