// What the files of a pool ask of the planner. It is found by reading their extents; see daemon/files.
#pragma once

#include "policies/model/layout.hpp"

namespace tierd {

struct FileWork {
  BytesByClass fast;  // to promote
  BytesByClass hot;
  Bytes to_demote = 0;

  // Of the chosen files.
  size_t files = 0;
  Bytes to_write = 0;           // what reflinks share counts once
  Bytes held_by_snapshots = 0;  // old copies that stay until those expire
  Bytes backup_growth = 0;      // of the next incremental send
  size_t missing_paths = 0;     // that `data.fast` lists
  size_t skipped = 0;           // which tierd must not touch
  size_t deferred = 0;          // which it tries again later

  std::vector<Bytes> spoiled;        // file chunks that mostly hold what has no claim any more
  std::optional<Bytes> writes_left;  // today
  std::string deduplicator;          // that is running, and that the config does not allow for
  std::string no_tracing;            // why the daemon sees no heat
  bool has_empty_home = false;       // the subvolume for tierd's own files
  bool by_command = false;           // `promote` or `demote`, which move nothing else
};

}  // namespace tierd
