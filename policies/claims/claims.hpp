// Who gets SSD space: metadata and its room, then chosen files, small data, hot files and the write room, and last
// whatever lies there by chance.
#pragma once

#include <map>

#include "policies/claims/demand.hpp"
#include "policies/claims/file_work.hpp"

namespace tierd {

// Neither is set for `auto`.
struct DataBudget {
  std::optional<Bytes> bytes;
  std::optional<double> share;  // of what the SSDs can hold
  bool operator==(const DataBudget&) const = default;
};

struct DataSettings {
  DataBudget budget;
  bool small = false;
  std::vector<std::string> fast;
  std::vector<std::string> slow;
  bool hot = false;
  std::optional<Bytes> daily_writes = 100 * GiB;
  Seconds settle_time = kMinute;
  bool allow_deduplicators = false;
  bool writes = false;
  std::optional<Bytes> write_room;
  bool operator==(const DataSettings&) const = default;
};

// Why data that was asked for is not all on the SSDs, or on its way there.
enum class ClaimLimit { none, no_size_classes, too_few_ssds, dup, budget, ssd_space, hdd_space, daily_writes, gaps };

// Of chosen files, or of hot ones.
struct FileClaim {
  bool configured = false;
  Bytes held = 0;        // in their chunks on the SSDs
  BytesByClass granted;  // of what is still to be promoted
  BytesByClass room;     // in the chunks that there are; the rest needs new ones
  Bytes left = 0;        // that cannot be promoted
  ClaimLimit limit = ClaimLimit::none;
  bool keeps_plugs = configured;  // between promotions

  // Of the data that only moves with its chunk.
  Bytes relocated = 0;          // and is on the SSDs
  Bytes relocating = 0;         // and is to move
  Bytes passengers = 0;         // the other data in those chunks
  std::vector<Bytes> unserved;  // starts of the chunks that cannot move
  ClaimLimit why_unserved = ClaimLimit::none;

  Bytes wanted() const { return granted.total() + left; }
};

// The room on the SSDs in which new data lands, for `writes`, for `small`, and for chosen files that are written to.
struct WriteRoom {
  bool configured = false;  // by `writes`
  BytesByClass wanted;
  BytesByClass ready;
  BytesByClass to_open;
  bool has_run_out = false;  // in some class, even counting the chunks that are to drain
  ClaimLimit limit = ClaimLimit::none;
  Bytes to_drain = 0;
  size_t chunks_to_drain = 0;
  // Those on the HDDs take new data first, unless they are held.
  Bytes gaps = 0;
  Bytes gaps_held = 0;
  Bytes most_held = 0;
  std::vector<Bytes> to_compact;  // starts
  Bytes compaction = 0;           // the data in those

  Bytes least_ready() const;  // of the classes that are wanted
  // Of a burst that fits the room, until the gaps are closed.
  double share_that_lands() const;
};

// Sizes count each byte once, whatever the number of its copies.
struct Claims {
  Bytes metadata_reserved = 0;
  std::optional<Bytes> budget;
  bool evicting = false;  // data is leaving, and goes on until there is a margin
  Bytes overdue = 0;      // data that should leave, but has nowhere to go
  bool small = false;     // as configured
  Bytes small_data = 0;
  Bytes small_on_ssds = 0;
  Bytes small_left = 0;  // that stays on the HDDs
  ClaimLimit small_limit = ClaimLimit::none;
  bool small_is_contested = false;  // so it matters what each chunk is worth
  std::map<Claim, FileClaim> files;
  WriteRoom room;

  const FileClaim& operator[](Claim claim) const;  // blank if it has made no demand
  Bytes wanted_for_files() const;
};

struct Terms {
  std::optional<DataBudget> budget;  // without one, data stays only on SSDs whose role was detected
  std::optional<Bytes> writes_left;  // today
  bool was_evicting = false;
  Bytes free = ~Bytes{0} / 2;  // as `df` would show it if tierd held nothing
  Bytes floor = 0;
  bool may_keep_room = true;  // nothing about the pool rules out the file that anchors it
};

// Gives every chunk its owner and its target tier, and every SSD its share of the space that is reserved for metadata.
Claims settle_claims(Layout& layout, std::vector<Demand> demands, const Terms& terms);

// An SSD's size, by claim.
struct SsdSpace {
  Bytes metadata = 0;
  Bytes metadata_reserved = 0;
  Bytes small_data = 0;
  Bytes other_data = 0;
  Bytes free = 0;
  Bytes fast_data = 0;
  Bytes hot_data = 0;
  Bytes write_room = 0;
};

SsdSpace space_by_claim(const Layout& layout, const Device& ssd);

// The room for more extents in the chunks that stay on the SSDs, and that no plugs keep for copies.
BytesByClass open_room_on_ssds(const Layout& layout);

}  // namespace tierd
