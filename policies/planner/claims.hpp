// Who gets SSD space: metadata and its room, then small data, and last whatever lies there by chance.
#pragma once

#include "policies/model/layout.hpp"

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
  bool operator==(const DataSettings&) const = default;
};

// Why small data that was asked for is not all on the SSDs, or on its way there.
enum class SmallLimit { none, no_size_classes, too_few_ssds, dup, budget, ssd_space, hdd_space };

// Sizes count each byte once, whatever the number of its copies.
struct Claims {
  Bytes metadata_room = 0;
  std::optional<Bytes> budget;
  bool making_room = false;  // data is leaving, and goes on until there is a margin
  Bytes overdue = 0;         // data that should leave, but has nowhere to go
  bool small = false;        // as configured
  Bytes small_data = 0;
  Bytes small_on_ssds = 0;
  Bytes small_left = 0;  // that stays on the HDDs
  SmallLimit small_limit = SmallLimit::none;
};

// Gives every data chunk its label, and every SSD its share of the metadata's room.
// Without `data`, it stays only on SSDs whose role was detected. Without `metadata_room`, that is automatic.
Claims settle_claims(Layout& layout, const std::optional<DataSettings>& data, std::optional<Bytes> metadata_room,
                     bool was_making_room);

// An SSD's size, by claim.
struct SsdSpace {
  Bytes metadata = 0;
  Bytes metadata_room = 0;
  Bytes small_data = 0;
  Bytes other_data = 0;
  Bytes free = 0;
};

SsdSpace space_by_claim(const Layout& layout, const Device& ssd);

// The room for more small extents in the chunks that are on the SSDs for their sake.
Bytes small_room_on_ssds(const Layout& layout);

}  // namespace tierd
