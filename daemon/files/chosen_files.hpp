// The files that `data.fast` or a command chooses, and that are still to move.
#pragma once

#include "files/inspector.hpp"
#include "files/rules.hpp"
#include "pool/survey.hpp"

namespace tierd {

// For whom files are looked at. Only the daemon waits for extents to settle.
enum class FileMode { none, report, report_with_heat, apply, daemon, dry_daemon };

class ChosenFiles {
 public:
  // For the config's files it goes on from what the database remembers, and for a command's it starts afresh.
  ChosenFiles(FileMode mode, Motive motive, bool by_command, const std::function<bool()>& stopping)
      : mode_(mode), motive_(motive), by_command_(by_command), stopping_(stopping) {}

  // Scans if there is a reason to. Returns what is to be promoted, and adds all else that it knows to `work`.
  BytesByClass find(const PoolFacts& facts, ChosenFilesRecord& record, FileView& view, FileWork& work);
  void scan_next_time() { scan_due_ = true; }
  void forget() { start_over({}, "", 0); }
  std::optional<Seconds> next_retry() const { return pending_.next_retry(); }
  // It walks them all.
  BytesByChunk bytes_by_chunk(const FileView& view) const;
  void walk_next_time();

  void note(const Sightings& seen) { sightings_.add(seen); }
  const Sightings& sightings() const { return sightings_; }
  // What the scans since the last call have seen on the SSDs, and whether that is all there is.
  struct News {
    BytesByChunk on_ssds;
    bool is_whole = false;
    bool is_live = false;
  };
  News take_news();
  // Data on the SSDs is looked at only in chunks that are not among these, and overwrites only if `is_live` is news.
  void set_known(std::set<Bytes> chunks, bool is_live) {
    std::tie(known_chunks_, known_to_be_live_) = std::pair(std::move(chunks), is_live);
  }

  std::vector<PendingFile>& files() { return pending_.files; }
  const std::vector<PendingFile>& files() const { return pending_.files; }

 private:
  void start_over(const ChosenFilesRecord& stored, std::string signature, uint64_t generation);
  bool has_lost_a_chunk(const Layout& layout);
  bool has_relocated(const Layout& layout);
  bool has_reason_to_scan();
  bool scan(Inspector& inspector, const FileView& view, uint64_t generation,
            bool after_relocation);  // true if it found a file to move
  void remember(ChosenFilesRecord& record);

  const FileMode mode_;
  const Motive motive_;
  const bool by_command_;
  const std::function<bool()>& stopping_;
  std::string signature_;
  ChosenFilesRecord last_stored_;
  uint64_t scanned_ = 0;  // the generation from which changes are still to be found; zero before the first walk
  bool scan_due_ = true;
  bool had_work_ = false;
  int looks_ = 0;               // of a command, in a row, that found something
  bool wants_to_look_ = false;  // again, once those files have moved
  std::vector<Bytes> ssd_chunks_;
  Sightings sightings_;
  bool is_whole_ = false;  // those on the SSDs
  std::set<Bytes> known_chunks_;
  bool known_to_be_live_ = false;
  Seconds next_cheap_walk_ = 0;
  PendingFiles pending_;  // by id
  std::vector<FileId> recheck_;
};

}  // namespace tierd
