// What a claim asks of the SSDs. See daemon/demand for the sources.
#pragma once

#include <variant>

#include "policies/model/layout.hpp"

namespace tierd {

// Unallocated space that is kept free. Without an amount, it is automatic.
struct ForRoom {
  std::optional<Bytes> amount;
};
// The chunks of small extents, which a balance moves whole. The layout says what each holds.
struct ForSmallChunks {};
// Room for copies of files, in chunks that tierd opens for the claim, and the chunks that are worth something to it.
struct ForFiles {
  BytesByClass copies;
  bool are_live = false;  // so their new writes should land on the SSDs
};

// Room in chunks of every size class. Without an amount, it is automatic.
struct ForWrites {
  std::optional<Bytes> amount;
};

struct Demand {
  Claim claim;
  std::variant<ForRoom, ForSmallChunks, ForFiles, ForWrites> form;
  bool configured = true;  // or else a command has asked, now or earlier
};

}  // namespace tierd
