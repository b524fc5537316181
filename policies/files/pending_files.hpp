// The files that are still to move, in bounded memory, and what becomes of each after a step.
#pragma once

#include "policies/files/rewrite_contract.hpp"

namespace tierd {

struct PendingFile {
  FileId id;
  FileRange range;
  BytesByClass bytes;  // to copy
  Bytes follows = 0;   // that moves along with a file before it
  Bytes refused = 0;   // as it lies on the disks
  Hindrance refusal = Hindrance::none;
  RewriteCosts costs;
  Bytes resume_at = 0;
  int tries = 0;         // that moved nothing
  bool visited = false;  // by the last step
  bool was_attempted = false;
  Hindrance hindrance = Hindrance::none;  // to all of it
  int error = 0;
  Seconds not_before = 0;  // of uptime

  bool is_ready() const { return hindrance == Hindrance::none && bytes.total() > 0; }
  bool is_done() const { return bytes.total() + follows + refused == 0 && hindrance == Hindrance::none; }
  // Why some or all of it stays.
  Hindrance obstacle() const { return hindrance != Hindrance::none ? hindrance : refusal; }
  std::string why() const;
  void put_off(Seconds now);
};

// What one step did about a file.
struct Visit {
  PendingFile* file;
  BytesByClass moved;
  bool resumed = false;
  bool attempted = false;
  bool excused = false;  // for moving nothing
  bool unfinished = false;
};

// Whether what is known of a file will do for the next step. Reading all the extents of a huge file after each step
// would take longer than copying it.
bool needs_no_new_look(const Visit& visit);
// Carries over to a file, as a new look has found it, what only the visit knows.
void carry_over(PendingFile& file, const PendingFile& before, const Visit& visit, bool step_finished);

class PendingFiles {
 public:
  std::vector<PendingFile> files;

  // False if there was no room for it, and it is only counted.
  bool add(PendingFile file, Seconds now);
  // Takes out those that are due for a new look, before a scan.
  std::vector<FileId> take_due(Seconds now, bool walks_all);
  bool is_idle() const { return std::ranges::none_of(files, &PendingFile::is_ready); }
  bool has_unlisted_work() const { return unlisted_.files > 0; }
  bool has_room() const;
  bool needs_whole_walk(Seconds now) const;
  std::optional<Seconds> next_retry() const;
  // Returns the bytes to copy, and sets the figures of the chosen files.
  BytesByClass sum_up(ChosenFigures& work) const;

 private:
  size_t skipped_ = 0;
  size_t refused_ = 0;
  ChosenFigures unlisted_;
  BytesByClass unlisted_bytes_;
  Seconds next_whole_walk_ = 0;
};

}  // namespace tierd
