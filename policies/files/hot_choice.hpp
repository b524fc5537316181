// Which hot regions to promote, and which to demote for them.
#pragma once

#include "policies/claims/claims.hpp"
#include "policies/files/heat.hpp"

namespace tierd {

// Where the data of a region lies.
struct RegionBytes {
  BytesByClass on_hdds;        // that has settled
  Bytes promoted = 0;          // in the hot chunks
  bool eligible = true;        // or else it is listed as slow, or must not be touched
  Bytes refused = 0;           // on the HDDs, where no free rewrite can move it
  Bytes demotable = promoted;  // by a free rewrite
  // That, and what lies on the SSDs in other chunks than the hot ones, by the start of each.
  std::vector<std::pair<Bytes, Bytes>> by_chunk;
};

struct Candidate {
  Region region;
  Heat heat;
  RegionBytes bytes;
  bool rests = false;  // after a move that failed

  bool is_worth_promoting() const;
  bool has_lost_its_claim(Seconds now) const {
    return !bytes.eligible || now - heat.last_read > tunables::kCooledAfter;
  }
  double seeks_per_byte() const { return heat.seeks / real(std::max(bytes.on_hdds.total() + bytes.promoted, 4 * KiB)); }
};

BytesByClass worth_promoting(const std::vector<Candidate>& candidates);
// What would be worth promoting too, if a free rewrite could move it.
Bytes refused_heat(const std::vector<Candidate>& candidates);

// Gives each chunk the seeks of the data that can only move with it.
void add_heat_to_chunks(Layout& layout, const std::vector<Candidate>& candidates);

struct HotChoice {
  std::vector<Candidate> promote;  // hottest first
  std::vector<Candidate> demote;
  bool crowded = false;  // by copies that only snapshots hold, or by other writers' data
};

// `claim` was settled for all that is worth promoting. What is demoted now makes room for a later choice.
HotChoice choose_hot(std::vector<Candidate> candidates, const FileClaim& claim, Bytes writes_left, Seconds now);

// The file chunks of a claim in which much belongs to none of its files. `claimed` is what does, by chunk.
std::vector<Bytes> garbage_chunks(const Layout& layout, Claim claim, const std::map<Bytes, Bytes>& claimed);

}  // namespace tierd
