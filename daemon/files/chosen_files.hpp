// The files that `data.fast` or a command chooses, and that are still to move.
#pragma once

#include "files/inspector.hpp"
#include "files/rules.hpp"
#include "pool/survey.hpp"

namespace tierd {

// For whom files are looked at. Only the daemon waits for extents to settle.
enum class FileMode { none, report, apply, daemon, dry_daemon };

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
  // The fast chunks of which much belongs to no chosen file. It walks them all.
  std::vector<Bytes> garbage_chunks(const FileView& view) const;

  std::vector<PendingFile>& files() { return pending_.files; }
  const std::vector<PendingFile>& files() const { return pending_.files; }

 private:
  void start_over(const ChosenFilesRecord& stored, std::string signature, uint64_t generation);
  bool has_lost_a_chunk(const Layout& layout);
  bool has_reason_to_scan();
  bool scan(Inspector& inspector, const FileRules& rules, uint64_t generation);  // true if it found a file to move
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
  PendingFiles pending_;  // by id
  std::vector<FileId> recheck_;
};

}  // namespace tierd
