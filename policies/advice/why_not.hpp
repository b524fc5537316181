// The one reason why data is not on the SSDs although a rule could want it there, and what would change that.
#pragma once

#include "policies/advice/pool_status.hpp"
#include "policies/advice/whereabouts.hpp"
#include "policies/files/heat.hpp"
#include "policies/files/hindrance.hpp"

namespace tierd {

// Of the pool.
struct Outlook {
  const Layout& layout;
  const Claims& claims;
  PlacementStatus placement;  // the daemon's, if one looks after the pool
  bool has_daemon = false;
  std::string waiting_until;  // as a time of day
  Seconds settle_time = 0;
};

// Of one file.
struct FileFacts {
  Hindrance hindrance = Hindrance::none;
  Seconds unchanged_for = 0;
  Heat heat;  // of the part in question
  Bytes part_size = 0;
  bool is_shared = false;  // with snapshots, or compressed
  bool is_alone = false;   // nobody will add its figures to those of others
};

// For the rule that `Whereabouts` has found. Where that needs no more explaining, it is the rule's own text.
Why why_there(PlacementRule rule, const Chunk& chunk, const FileFacts& file, const Outlook& outlook);

}  // namespace tierd
