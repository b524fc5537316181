// What the planner must know of a pool's files, besides their demands. It is found by reading their extents; see
// daemon/files.
#pragma once

#include <map>

#include "policies/model/layout.hpp"

namespace tierd {

struct RewriteCosts {
  Bytes held_by_snapshots = 0;  // old copies that stay until those expire, as they lie on the disks
  Bytes backup_growth = 0;      // of the next incremental send
  Bytes unpacked = 0;           // the space that compression had saved

  void add(const RewriteCosts& more) {
    held_by_snapshots += more.held_by_snapshots;
    backup_growth += more.backup_growth;
    unpacked += more.unpacked;
  }
};

struct FileObstacle {
  std::string reason;
  std::string remedy;
  bool leaves_relocation = false;  // so that even what a free rewrite could move goes with its chunk
};

struct ChosenFigures {
  size_t files = 0;
  Bytes to_write = 0;  // what reflinks share counts once
  RewriteCosts costs;
  size_t skipped = 0;        // which tierd must not touch
  size_t deferred = 0;       // which it tries again later
  size_t refused_files = 0;  // of which some or all would cost too much to rewrite
  Bytes refused = 0;
  FileObstacle refusal;  // for the most of that
};

struct FileWork : ChosenFigures {
  Bytes to_demote = 0;
  Bytes hot_refused = 0;                      // which no free rewrite can move
  size_t missing_paths = 0;                   // that `data.fast` lists
  bool unseen = false;                        // nobody has looked at the chosen files
  bool settling = false;                      // nor at their latest writes
  std::vector<Bytes> garbage;                 // file chunks that mostly hold what has no claim any more
  std::optional<FileObstacle> obstacle;       // to every rewrite
  std::string no_tracing;                     // why the daemon sees no heat
  bool has_empty_home = false;                // the subvolume for tierd's own files
  std::map<DevId, double> wear;               // the share of its life that an SSD has used
  std::optional<FileObstacle> no_write_room;  // why none can be kept
  bool by_command = false;                    // `promote` or `demote`, which move nothing else
};

}  // namespace tierd
