// When an extent may be rewritten, and what that costs. A rewrite is free if the extent is unshared and uncompressed,
// and if all that refers to it is rewritten. Only files that their owner names may be rewritten at a cost.
#pragma once

#include "policies/claims/file_work.hpp"
#include "policies/files/hindrance.hpp"
#include "policies/model/file_extent.hpp"

namespace tierd {

struct ExtentFacts {
  bool in_snapshots = false;
  bool reflinked = false;           // with another file, or another part of this one
  bool has_staying_sharer = false;  // a file that is not to move, and that is no snapshot of this one
  bool preallocated_past_end = false;
  bool would_be_recompressed = false;  // by a demotion
  std::optional<Bytes> quota_room;     // under the tightest limit on any file that refers to it
  std::optional<Bytes> snapshot_room;  // where snapper prunes by the space that its snapshots hold
};

struct RewritePurpose {
  bool named = false;  // by `fast`, `promote` or `demote`
  bool promotes = false;
};

bool is_free_to_rewrite(const FileExtent& extent, const ExtentFacts& facts);
Hindrance hindrance_to_rewrite(const FileExtent& extent, const ExtentFacts& facts, RewritePurpose purpose);

// Of rewriting `part`. What the whole extent costs is added for the first part of it.
RewriteCosts costs_of_rewrite(const FileExtent& part, bool is_first_part, bool in_snapshots, bool already_sent);

// How much a quota group may be charged while an extent and its copy both count. The rest is left to its writers.
Bytes quota_room(Bytes limit, Bytes used);
// How much more snapper's snapshots may be made to hold. The rest of its limit is left to their own growth.
Bytes snapshot_room(Bytes limit, Bytes held);

}  // namespace tierd
